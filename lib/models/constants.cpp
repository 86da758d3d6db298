#include "models/constants.h"

#include <algorithm>
#include <cmath>

#include "models/operand.h"
#include "ops/map/binary.h"
#include "ops/validation.h"

namespace convrun {
namespace {

std::vector<bool> marked(const std::vector<int64_t>& axes, size_t rank) {
  std::vector<bool> marks(rank);
  for (const int64_t axis : axes) {
    const size_t place = checked_axis(axis, rank);
    if (marks[place]) throw damaged(formatted("axis {} is named twice", axis));
    marks[place] = true;
  }
  return marks;
}

}  // namespace

void set_saturated(Tensor& tensor, int64_t index, double value) {
  if (!is_float(tensor.dtype())) {
    const IntegerRange range = range_of(tensor.dtype());
    value = std::isnan(value) ? 0
                              : std::clamp(std::trunc(value), static_cast<double>(range.low),
                                           static_cast<double>(range.high));
  }
  tensor.set(index, value);
}

Tensor mapped(const Tensor& tensor, DType dtype, const std::function<double(double)>& function) {
  Tensor result(dtype, tensor.shape());
  for (int64_t i = 0; i < result.size(); ++i) set_saturated(result, i, function(tensor.at(i)));
  return result;
}

Tensor combined(const Tensor& first, const Tensor& second,
                const std::function<double(double, double)>& function) {
  const Shape shape = broadcast_shape(first.shape(), second.shape());
  const Tensor left = first.reshaped(with_rank(first.shape(), shape.size())).broadcast(shape);
  const Tensor right = second.reshaped(with_rank(second.shape(), shape.size())).broadcast(shape);
  Tensor result(first.dtype(), shape);
  for (int64_t i = 0; i < result.size(); ++i) {
    set_saturated(result, i, function(left.at(i), right.at(i)));
  }
  return result;
}

Tensor along_axis(const Tensor& vector, size_t axis, size_t rank) {
  Shape shape(rank, 1);
  shape[checked_axis(static_cast<int64_t>(axis), rank)] = vector.size();
  return vector.reshaped(shape);
}

Shape unsqueezed(const Shape& shape, const std::vector<int64_t>& axes) {
  Shape result;
  auto next = shape.begin();
  for (const bool is_new : marked(axes, shape.size() + axes.size())) {
    result.push_back(is_new ? 1 : *next++);
  }
  return result;
}

Shape squeezed(const Shape& shape, const std::vector<int64_t>& axes) {
  const std::vector<bool> is_named = marked(axes, shape.size());
  Shape result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes.empty() ? shape[axis] != 1 : !is_named[axis]) result.push_back(shape[axis]);
  }
  return result;
}

}  // namespace convrun

#include "core/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace convrun {

static_assert(std::endian::native == std::endian::little, "files and devices are little-endian");

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      bytes_(std::make_shared<Bytes>()) {
  resize_bytes(*bytes_, size_ * size_of(dtype));
}

Tensor::Tensor(DType dtype, Shape shape, Bytes bytes)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      bytes_(std::make_shared<Bytes>(std::move(bytes))) {
  if (std::cmp_not_equal(bytes_->size(), size_ * size_of(dtype))) {
    throw Error(formatted("holds {} bytes, but {} {} takes {}", bytes_->size(), name_of(dtype),
                          to_string(shape_), size_ * size_of(dtype)),
                "Check the shape and the type.");
  }
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != size_) {
    throw Error(formatted("{} do not fill the shape {}, which has {}", counted(size_, "value"),
                          to_string(shape), element_count(shape)),
                "Correct the shape or the values.");
  }
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::gathered(const Shape& shape, const Shape& strides) const {
  Tensor result(dtype_, shape);
  const int width = size_of(dtype_);
  Shape position(shape.size());
  int64_t from = 0;
  for (int64_t to = 0; to < result.size_; ++to) {
    std::copy_n(bytes_->data() + from * width, width, result.bytes_->data() + to * width);
    for (size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++position[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      position[axis] = 0;
    }
  }
  return result;
}

Tensor Tensor::transposed(const std::vector<size_t>& order) const {
  if (std::is_sorted(order.begin(), order.end())) return *this;
  const Shape own_strides = strides_of(shape_);
  Shape shape;
  Shape strides;
  for (const size_t axis : order) {
    shape.push_back(shape_[axis]);
    strides.push_back(own_strides[axis]);
  }
  return gathered(shape, strides);
}

Tensor Tensor::broadcast(const Shape& shape) const {
  if (shape == shape_) return *this;
  Shape strides = strides_of(shape_);
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] == 1) strides[axis] = 0;
  }
  return gathered(shape, strides);
}

Tensor Tensor::converted(DType dtype) const {
  if (dtype == dtype_) return *this;
  Tensor result(dtype, shape_);
  for (int64_t i = 0; i < size_; ++i) set_checked(result, i, at(i), is_float(dtype_));
  return result;
}

void set_checked(Tensor& tensor, int64_t index, double value, bool may_round) {
  bool kept = false;
  if (is_float(tensor.dtype())) {
    tensor.set(index, value);
    kept = may_round || tensor.at(index) == value;
  } else {
    const IntegerRange range = range_of(tensor.dtype());
    kept = value == std::trunc(value) && value >= static_cast<double>(range.low) &&
           value <= static_cast<double>(range.high);
    if (kept) tensor.set(index, value);
  }
  if (!kept) {
    throw Error(
        formatted("the value {} at {} does not fit {}", value,
                  to_string(coordinates_of(index, tensor.shape())), name_of(tensor.dtype())),
        "Correct the data, or give it a \"dtype\" that holds it.");
  }
}

}  // namespace convrun

#include "models/operand.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "ops/validation.h"

namespace convrun {

Order plain_order(size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Order channels_last_order(size_t rank) {
  Order order = plain_order(rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Order inverse_of(const Order& order) {
  Order inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = i;
  return inverse;
}

Order order_without(const Order& order, const std::vector<int64_t>& places) {
  Order left;
  for (int64_t place = 0; place < std::ssize(order); ++place) {
    if (std::ranges::count(places, place) == 0) left.push_back(order[place]);
  }
  Order result;
  for (const size_t axis : left) {
    result.push_back(std::ranges::count_if(left, [&](size_t other) { return other < axis; }));
  }
  return result;
}

Operand Operand::of(const Tensor& constant) {
  Operand operand;
  operand.data = constant;
  operand.info = {constant.dtype(), constant.shape(), {}};
  operand.order = plain_order(constant.shape().size());
  return operand;
}

Tensor Operand::fed() const {
  return is_known() ? data : random_tensor(info.dtype, info.shape, seed());
}

Shape Operand::shape() const {
  Shape shape(rank());
  for (size_t i = 0; i < rank(); ++i) shape[order[i]] = info.shape[i];
  return shape;
}

Tensor Operand::values() const {
  if (is_known()) return data.transposed(inverse_of(order));
  if (is_guess) throw Error("needs the output of a skipped operator");
  if (origin != Origin::random) throw Unsupported("with computed weights or parameters");
  throw Error(formatted("needs the values of the model's input \"{}\"", name),
              formatted("Give them with --input {}=FILE.", name));
}

std::vector<int64_t> Operand::integers() const {
  const Tensor tensor = values().converted(DType::int32);
  std::vector<int64_t> list(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) list[i] = tensor.integer_at(i);
  return list;
}

Tensor Operand::real_values() const {
  Tensor stored = values();
  if (channels.empty() && !info.quantization.has_scale()) return stored;
  const int64_t stride = channels.empty() ? 1 : strides_of(stored.shape())[channel_axis];
  Tensor reals(DType::float32, stored.shape());
  for (int64_t i = 0; i < reals.size(); ++i) {
    const Quantization step =
        channels.empty() ? info.quantization : channels[i / stride % channels.size()];
    reals.set(i, static_cast<float>(stored.integer_at(i) - step.zero_point) * step.scale);
  }
  return reals;
}

Operand Operand::permuted(const Order& axes) const {
  if (!std::ranges::is_permutation(axes, order)) {
    throw damaged(formatted("[{}] is no order of the axes of {}", join(axes), to_string(shape())));
  }
  const Order inverse = inverse_of(axes);
  Operand result = *this;
  result.name.clear();
  for (size_t& axis : result.order) axis = inverse[axis];
  if (!channels.empty()) result.channel_axis = inverse[channel_axis];
  return result;
}

size_t Operand::stored_axis(int64_t axis) const {
  return inverse_of(order)[checked_axis(axis, rank())];
}

std::vector<int64_t> Operand::places_of(const std::vector<int64_t>& axes) const {
  std::vector<int64_t> places;
  places.reserve(axes.size());
  for (const int64_t axis : axes) places.push_back(place_of(axis));
  return places;
}

void Operand::set_quantization(std::vector<Quantization> list, int64_t axis) {
  for (Quantization& quantization : list) {
    // A channel of zero weights may have the scale 0. This one rescales to 0 just the same.
    if (quantization.scale == 0 && list.size() > 1) quantization.scale = FLT_MIN;
    if (quantization.has_scale() && std::isfinite(quantization.scale)) continue;
    throw damaged(formatted("tensor \"{}\" has the scale {}", name, quantization.scale));
  }
  channels.clear();
  info.quantization = list.size() == 1 ? list.front() : Quantization();
  if (list.size() < 2) return;
  // Some converters give a bias the axis of its weights.
  channel_axis = rank() == 1 ? 0 : checked_axis(axis, rank());
  if (std::ssize(list) != shape()[channel_axis]) {
    throw damaged(formatted("tensor \"{}\" has {} scales for axis {} of {}", name, list.size(),
                            channel_axis, to_string(shape())));
  }
  channels = std::move(list);
}

Error damaged(const std::string& problem) {
  return Error("the model is cut short or damaged: " + problem, "Download or export it again.");
}

}  // namespace convrun

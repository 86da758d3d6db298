#pragma once

#include <cmath>

#include "core/parallel.h"
#include "ops/layer.h"

namespace convrun::reference {

// A tensor as if it were repeated along its axes of size 1, without the copy.
class Broadcast {
 public:
  Broadcast(Tensor tensor, Shape shape)
      : tensor_(std::move(tensor)),
        shape_(std::move(shape)),
        own_shape_(with_rank(tensor_.shape(), shape_.size())),
        repeats_(own_shape_ != shape_) {}

  [[nodiscard]] double at(int64_t index) const {
    if (!repeats_) return tensor_.at(index);
    int64_t own_index = 0;
    int64_t stride = 1;
    for (size_t axis = shape_.size(); stride < tensor_.size() && axis-- > 0;
         index /= shape_[axis]) {
      if (own_shape_[axis] > 1) own_index += index % shape_[axis] * stride;
      stride *= own_shape_[axis];
    }
    return tensor_.at(own_index);
  }

 private:
  Tensor tensor_;
  Shape shape_, own_shape_;
  bool repeats_;
};

// NaN goes through.
inline double larger(double first, double second) {
  return second > first || std::isnan(second) ? second : first;
}

// An output of value_at(index).
template <typename ValueAt>
Tensor generate(const Signature& layer, const ValueAt& value_at) {
  Tensor output(layer.output.dtype, layer.output.shape);
  parallel_for(output.size(), 30, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) output.set(i, static_cast<double>(value_at(i)));
  });
  return output;
}

}  // namespace convrun::reference

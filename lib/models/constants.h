#pragma once

// Arithmetic that is done once, on the host: on weights, and on shapes.

#include <functional>
#include <vector>

#include "core/tensor.h"

namespace convrun {

// Integer types cut off fractions and saturate, so int32 can stand in for a model's int64.
void set_saturated(Tensor& tensor, int64_t index, double value);

template <typename Values>
Tensor vector_of(DType dtype, const Values& values) {
  Tensor tensor(dtype, {std::ssize(values)});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    set_saturated(tensor, i, static_cast<double>(values[i]));
  }
  return tensor;
}

Tensor mapped(const Tensor& tensor, DType dtype, const std::function<double(double)>& function);

// Broadcasts as NumPy does. The result has the first one's type.
Tensor combined(const Tensor& first, const Tensor& second,
                const std::function<double(double, double)>& function);

// A vector, shaped to broadcast along one axis of a tensor of this rank.
Tensor along_axis(const Tensor& vector, size_t axis, size_t rank);

// With axes of size 1 added at these places of the result, or removed. Squeezing no axis in
// particular removes them all.
Shape unsqueezed(const Shape& shape, const std::vector<int64_t>& axes);
Shape squeezed(const Shape& shape, const std::vector<int64_t>& axes);

}  // namespace convrun

#include "harness/real_values.h"

namespace convrun {

Tensor real_values_of(const Tensor& stored, Quantization quantization) {
  if (is_float(stored.dtype()) || !quantization.has_scale()) return stored;
  Tensor reals(DType::float32, stored.shape());
  for (int64_t i = 0; i < reals.size(); ++i)
    reals.set(i, (stored.at(i) - quantization.zero_point) * quantization.scale);
  return reals;
}

Tensor in_file_order(const Tensor& tensor, const std::vector<size_t>& order) {
  return order.empty() ? tensor : tensor.transposed(order);
}

}  // namespace convrun

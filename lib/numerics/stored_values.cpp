#include "numerics/stored_values.h"

#include "numerics/conventions.h"

namespace convrun {

Tensor stored_values(const Tensor& reals, const TensorInfo& info, Rounding rounding) {
  if (is_float(info.dtype) || !info.quantization.has_scale()) return reals.converted(info.dtype);
  Tensor stored(info.dtype, reals.shape());
  for (int64_t i = 0; i < stored.size(); ++i) {
    stored.set_integer(i, quantize_value(static_cast<float>(reals.at(i)), info.quantization,
                                         info.dtype, rounding));
  }
  return stored;
}

}  // namespace convrun

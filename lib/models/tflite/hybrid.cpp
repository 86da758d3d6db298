#include "models/tflite/hybrid.h"

#include <cfloat>

namespace convrun {
namespace {

// A picture's values often lie on ties, so each operation is the one that TensorFlow Lite takes.
Operand symmetrically_rounded(Formulas f, const Operand& x, const std::vector<int64_t>& axes) {
  const Operand most_steps = scalar_of(x.info.dtype, INT8_MAX);
  const Operand largest = f.total(Total::max, f.apply(Function::abs, x), axes);
  const Operand range = f.apply(Arithmetic::maximum, largest, INT8_MAX * FLT_MIN);
  const Operand factor = f.apply(Arithmetic::div, most_steps, range);
  const Operand steps = f.rounded_away(f.apply(Arithmetic::mul, x, factor));
  return f.apply(Arithmetic::mul, steps, f.apply(Arithmetic::div, range, most_steps));
}

Operand asymmetrically_rounded(Formulas f, const Operand& x, const std::vector<int64_t>& axes) {
  const Operand high = f.apply(Arithmetic::maximum, f.total(Total::max, x, axes), 0);
  const Operand low = f.apply(Arithmetic::minimum, f.total(Total::min, x, axes), 0);
  const Operand range =
      f.apply(Arithmetic::maximum, f.apply(Arithmetic::sub, high, low), UINT8_MAX * FLT_MIN);
  const Operand scale = f.apply(Arithmetic::div, range, UINT8_MAX);
  const Operand below = f.apply(Arithmetic::mul, f.apply(Arithmetic::div, low, range), -UINT8_MAX);
  const Operand zero_point = f.rounded_away(f.apply(Arithmetic::add, below, INT8_MIN));
  const Operand steps =
      f.rounded_away(f.apply(Arithmetic::mul, x, f.apply(Function::reciprocal, scale)));
  const Operand stored = f.apply(Activation::of(Function::clip, INT8_MIN, INT8_MAX),
                                 f.apply(Arithmetic::add, steps, zero_point));
  return f.apply(Arithmetic::mul, f.apply(Arithmetic::sub, stored, zero_point), scale);
}

}  // namespace

Tensor hybrid_weights(Operand weights) {
  const Tensor stored = weights.values();
  weights.data =
      Tensor(DType::int8, stored.shape(), {stored.bytes().begin(), stored.bytes().end()});
  weights.info.quantization.zero_point = 0;
  for (Quantization& channel : weights.channels) channel.zero_point = 0;
  if (weights.channels.empty() && !weights.info.quantization.has_scale()) {
    throw damaged(formatted("its weights \"{}\" have no scale", weights.name));
  }
  return weights.real_values();
}

Operand as_if_quantized(Formulas formulas, const Operand& x, const std::vector<int64_t>& axes,
                        bool is_asymmetric) {
  return is_asymmetric ? asymmetrically_rounded(formulas, x, axes)
                       : symmetrically_rounded(formulas, x, axes);
}

}  // namespace convrun

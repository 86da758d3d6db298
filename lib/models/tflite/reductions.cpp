// TensorFlow Lite's pools, reductions and softmax.

#include <numbers>

#include "models/tflite/operator.h"
#include "ops/map/keys.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/softmax.h"
#include "ops/window/pool.h"

namespace convrun {
namespace {

using tflite::Code;

Operand pool(TfliteOperator& op) {
  const auto& given = op.options<tflite::Pool>();
  auto pooling = windowed<PoolingRequest>(given);
  pooling.reduction = op.code() == Code::MAX_POOL_2D ? Reduction::max : Reduction::average;
  pooling.kernel = per_axis({given.height(), given.width()}, 2, 1, "kernel");
  pooling.clamp = fused_activation(given.fused());
  return op.moving(pooling_op(pooling, 2));
}

Operand mean(TfliteOperator& op) {
  const Operand input = op.input(0);
  const std::vector<int64_t> axes = op.input(1).integers();
  const bool keeps = op.options<tflite::Reducer>().keep_axes();
  if (input.info.dtype == DType::int32) return op.formulas().mean_of_integers(input, axes, keeps);
  return op.computing(mean_op(axes, keeps), {input});
}

Operand softmax(TfliteOperator& op) {
  return op.computing(softmax_op(-1, op.options<tflite::Softmax>().beta()), {op.input(0)});
}

Operand total_of(TfliteOperator& op, Total total, const Operand& input) {
  return op.formulas().total(total, input, op.input(1).integers(),
                             op.options<tflite::Reducer>().keep_axes());
}

// The steps are summed in float32, which holds them exactly.
Operand sum(TfliteOperator& op) {
  Operand input = op.input(0);
  if (!is_quantized(input.info.dtype)) return total_of(op, Total::sum, op.plain_input(0));
  const TensorInfo output = op.stated_output();
  if (!input.info.quantization.has_scale() || !output.quantization.has_scale()) {
    throw Unsupported("on integers without a scale");
  }
  const double scale =
      double{std::exchange(input.info.quantization.scale, 1)} / output.quantization.scale;
  const Operand steps = total_of(op, Total::sum, op.builder().add(dequantize_op(), {input}));
  if (input.info.size() / steps.info.size() > (is_8bit(input.info.dtype) ? 1 << 16 : 512))
    throw Unsupported("of over 2^16 8-bit or 512 int16 values");
  return op.computing(requantize_op(to_fixed_point(scale), output.quantization.zero_point),
                      {op.formulas().cast(steps, DType::int32)});
}

Operand product(TfliteOperator& op) { return total_of(op, Total::product, op.plain_input(0)); }

template <Total kExtreme>
Operand extreme_along(TfliteOperator& op) {
  return total_of(op, kExtreme, op.input(0));
}

template <Total kExtreme>
Operand of_truths(TfliteOperator& op) {
  const Operand truths = op.formulas().cast(op.input(0), DType::uint8);
  return op.formulas().cast(total_of(op, kExtreme, truths), DType::int32);
}

template <Total kExtreme>
Operand place_of_extreme(TfliteOperator& op) {
  return op.formulas().place_of(kExtreme, op.input(0), op.input(1).integers().front(), false);
}

Operand log_softmax(TfliteOperator& op) {
  const Operand input = op.input(0);
  if (is_float(input.info.dtype)) return op.formulas().log_softmax(input, {-1});
  const Operand reals = op.builder().add(dequantize_op(), {input});
  return op.computing(quantize_op(), {op.formulas().log_softmax(reals, {-1})});
}

// The interpreter multiplies by 128 over the length as D does, with a shift that follows the sum
// of squares. For int8 it is less by 7.
Operand normalized_bytes(TfliteOperator& op) {
  Formulas f = op.formulas();
  const Operand input = op.input(0);
  const Operand steps = f.cast(f.steps(input), DType::float32);
  const Operand squares =
      f.apply(Arithmetic::maximum, f.total(Total::sum, f.apply(Function::square, steps), {-1}), 1);
  constexpr float kLog4 = 2 * std::numbers::ln2_v<float>;
  const float offset = input.info.dtype == DType::int8 ? -9.5F : -2.5F;
  const Operand logarithm = f.apply(Function::log, f.apply(Arithmetic::add, squares, 0.5));
  const Operand shift = f.apply(
      Function::floor, f.apply(Activation::of(Function::linear, 1 / kLog4, offset), logarithm));
  const Operand gain = f.apply(
      Function::round,
      f.apply(Arithmetic::pow, scalar_of(DType::float32, 2), f.apply(Function::relu, shift)));
  const Operand factor = f.apply(
      Arithmetic::mul, f.apply(Arithmetic::mul, f.apply(Function::rsqrt, squares), gain), 128);
  const Operand fine = f.apply(
      Function::floor, f.apply(Arithmetic::add, f.apply(Arithmetic::mul, steps, factor), 0.5));
  return op.computing(quantize_op(),
                      {f.apply(Arithmetic::div, fine, f.apply(Arithmetic::mul, gain, 128))});
}

Operand l2_normalization(TfliteOperator& op) {
  if (op.options<tflite::L2Norm>().fused() != tflite::Fused::NONE)
    throw Unsupported("with a fused activation");
  if (is_8bit(op.input(0).info.dtype)) return normalized_bytes(op);
  constexpr double kShortest = 1e-6;
  Formulas formulas = op.formulas();
  const Operand input = op.plain_input(0);
  return formulas.apply(
      Arithmetic::div, input,
      formulas.apply(Arithmetic::maximum, formulas.length(input, {-1}), kShortest));
}

}  // namespace

TfliteConversions tflite_reductions() {
  return {{Code::MAX_POOL_2D, pool},
          {Code::AVERAGE_POOL_2D, pool},
          {Code::MEAN, mean},
          {Code::SUM, sum},
          {Code::REDUCE_PROD, product},
          {Code::REDUCE_MAX, extreme_along<Total::max>},
          {Code::REDUCE_MIN, extreme_along<Total::min>},
          {Code::REDUCE_ANY, of_truths<Total::max>},
          {Code::REDUCE_ALL, of_truths<Total::min>},
          {Code::ARG_MAX, place_of_extreme<Total::max>},
          {Code::ARG_MIN, place_of_extreme<Total::min>},
          {Code::LOG_SOFTMAX, log_softmax},
          {Code::L2_NORMALIZATION, l2_normalization},
          {Code::SOFTMAX, softmax}};
}

}  // namespace convrun

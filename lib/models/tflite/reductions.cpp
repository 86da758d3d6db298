// TensorFlow Lite's pools, reductions and softmax.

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
  return op.computing(mean_op(op.input(1).integers(), op.options<tflite::Reducer>().keep_axes()),
                      {op.input(0)});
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
  return op.formulas().log_softmax(op.plain_input(0), {-1});
}

Operand l2_normalization(TfliteOperator& op) {
  if (op.options<tflite::L2Norm>().fused() != tflite::Fused::NONE)
    throw Unsupported("with a fused activation");
  constexpr double kShortest = 1e-6;
  Formulas formulas = op.formulas();
  const Operand input = op.plain_input(0);
  return formulas.apply(
      Arithmetic::div, input,
      formulas.apply(Arithmetic::maximum, formulas.length(input, {-1}), kShortest));
}

Operand batch_matmul(TfliteOperator& op) {
  const auto matrix = [&](size_t place, bool is_transposed) {
    const Operand operand = op.plain_input(place);
    if (operand.rank() < 2) throw damaged("an operand is no matrix");
    Order axes = plain_order(operand.rank());
    if (is_transposed) std::iter_swap(axes.end() - 1, axes.end() - 2);
    return operand.permuted(axes);
  };
  const auto& given = op.options<tflite::BatchMatMul>();
  return op.formulas().matrix_product(matrix(0, given.transposes_x()),
                                      matrix(1, given.transposes_y()));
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
          {Code::BATCH_MATMUL, batch_matmul},
          {Code::SOFTMAX, softmax}};
}

}  // namespace convrun

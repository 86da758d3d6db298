// TensorFlow Lite's products of two tensors that may both be computed.

#include "models/tflite/hybrid.h"
#include "models/tflite/operator.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

Operand matrices(const Operand& operand, bool is_transposed) {
  if (operand.rank() < 2) throw damaged("an operand is no matrix");
  Order axes = plain_order(operand.rank());
  if (is_transposed) std::iter_swap(axes.end() - 1, axes.end() - 2);
  return operand.permuted(axes);
}

// Plus the operator's third input, if it has one.
Operand product_and_bias(TfliteOperator& op, const Operand& x, const Operand& y) {
  Formulas formulas = op.formulas();
  const Operand product = formulas.matrix_product(x, y);
  return op.has_input(2) ? formulas.apply(Arithmetic::add, product, op.input(2)) : product;
}

Operand quantized_product(TfliteOperator& op, const Operand& x, const Operand& y) {
  const TensorInfo output = op.stated_output();
  if (!is_8bit(x.info.dtype) || !is_8bit(y.info.dtype)) throw Unsupported("on these types");
  const Operand left = op.formulas().steps(x);
  Operand sums = product_and_bias(op, left, op.formulas().steps(y));
  if (output.dtype == DType::int32) return sums;
  const float first = x.info.quantization.scale;
  const float second = y.info.quantization.scale;
  if (!(first * second > 0) || !output.quantization.has_scale())
    throw Unsupported("on integers without a scale");
  // As in docs/numerics.md, for a fully connected layer.
  NetworkBuilder& builder = op.builder();
  const bool is_litert = builder.rounding() == Rounding::litert;
  const double product = is_litert ? double{first} * second : first * second;
  const bool rounds_once = is_litert && op.code() == tflite::Code::FULLY_CONNECTED;
  return builder.add_rounded(requantize_op(to_fixed_point(product / output.quantization.scale),
                                           output.quantization.zero_point),
                             {sums}, stored_as(output.dtype, output.quantization),
                             rounds_once ? Rounding::tflite_single : builder.rounding());
}

Operand batch_matmul(TfliteOperator& op) {
  const auto& given = op.options<tflite::BatchMatMul>();
  Operand x = matrices(op.input(0), given.transposes_x());
  Operand y = op.input(1);
  if (is_float(x.info.dtype) && is_8bit(y.info.dtype)) {
    x = as_if_quantized(op.formulas(), x, {-1}, given.is_asymmetric());
    y = Operand::of(hybrid_weights(y));
  }
  y = matrices(y, given.transposes_y());
  return is_float(x.info.dtype) ? product_and_bias(op, x, y) : quantized_product(op, x, y);
}

}  // namespace

Operand rows_times_computed(TfliteOperator& op, const Activation& clamp) {
  const Operand weights = matrices(op.input(1), true);
  const Operand rows = op.builder().reshaped(op.input(0), {-1, weights.shape().front()});
  if (weights.rank() != 2) throw damaged("its weights are no matrix");
  Operand result = is_float(rows.info.dtype) ? product_and_bias(op, rows, weights)
                                             : quantized_product(op, rows, weights);
  return clamp.function == Function::identity ? result : op.formulas().apply(clamp, result);
}

TfliteConversions tflite_matrix_products() { return {{tflite::Code::BATCH_MATMUL, batch_matmul}}; }

}  // namespace convrun

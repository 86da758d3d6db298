// TensorFlow Lite's activations, arithmetic and changes of type.

#include "models/tflite/operator.h"
#include "numerics/binary_rule.h"
#include "ops/map/binary.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

using tflite::Code;

Operand activate(TfliteOperator& op, const Activation& activation) {
  return op.computing(activation_op(activation), {op.input(0)});
}

template <Function kFunction>
Operand plain(TfliteOperator& op) {
  return activate(op, Activation::of(kFunction));
}

template <int kLowest>
Operand clip_to_one(TfliteOperator& op) {
  return activate(op, Activation::of(Function::clip, kLowest, 1));
}

Operand leaky_relu(TfliteOperator& op) {
  return activate(op,
                  Activation::of(Function::leaky_relu, op.options<tflite::LeakyRelu>().alpha()));
}

Operand gelu(TfliteOperator& op) {
  const bool is_approximate = op.options<tflite::Gelu>().approximate();
  return activate(op, Activation::of(is_approximate ? Function::gelu_tanh : Function::gelu));
}

Operand negate(TfliteOperator& op) { return activate(op, Activation::of(Function::linear, -1)); }

Operand prelu(TfliteOperator& op) {
  const Operand slope = op.input(1);
  Activation activation = Activation::of(Function::prelu);
  activation.slope = slope.values();
  activation.slope_quantization = slope.info.quantization;
  if (!slope.channels.empty()) throw Unsupported("with a scale for each channel");
  return activate(op, activation);
}

template <Arithmetic kArithmetic, typename Options>
Operand binary(TfliteOperator& op) {
  const Operand first = op.input(0);
  const Operand second = op.input(1);
  if (first.info.dtype == DType::int32 && first.is_constant() && second.is_constant()) {
    return op.builder().fold(first.data, second.data,
                             [](double a, double b) { return apply(kArithmetic, a, b); });
  }
  return op.computing(binary_op({kArithmetic, fused_activation(op.options<Options>().fused())}),
                      {first, second});
}

Operand quantize(TfliteOperator& op) { return op.computing(quantize_op(), {op.input(0)}); }

Operand dequantize(TfliteOperator& op) {
  const Operand stored = op.input(0);
  if (stored.is_constant()) return Operand::of(stored.real_values().converted(DType::float32));
  return is_float(stored.info.dtype) ? activate(op, {}) : op.computing(dequantize_op(), {stored});
}

}  // namespace

TfliteConversions tflite_maps() {
  return {{Code::RELU, plain<Function::relu>},
          {Code::RELU6, plain<Function::relu6>},
          {Code::RELU_N1_TO_1, clip_to_one<-1>},
          {Code::RELU_0_TO_1, clip_to_one<0>},
          {Code::LEAKY_RELU, leaky_relu},
          {Code::PRELU, prelu},
          {Code::ELU, plain<Function::elu>},
          {Code::LOGISTIC, plain<Function::sigmoid>},
          {Code::TANH, plain<Function::tanh>},
          {Code::HARD_SWISH, plain<Function::hard_swish>},
          {Code::GELU, gelu},
          {Code::ABS, plain<Function::abs>},
          {Code::SQRT, plain<Function::sqrt>},
          {Code::SQUARE, plain<Function::square>},
          {Code::NEG, negate},
          {Code::ADD, binary<Arithmetic::add, tflite::Add>},
          {Code::SUB, binary<Arithmetic::sub, tflite::Sub>},
          {Code::MUL, binary<Arithmetic::mul, tflite::Mul>},
          {Code::DIV, binary<Arithmetic::div, tflite::Div>},
          {Code::QUANTIZE, quantize},
          {Code::DEQUANTIZE, dequantize}};
}

}  // namespace convrun

// TensorFlow Lite's activations and changes of type.

#include "models/tflite/operator.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

using tflite::Code;

Operand activate(TfliteOperator& op, const Activation& activation) {
  const Operand input = op.input(0);
  if (input.info.dtype == DType::int32) return op.formulas().on_integers(activation, input);
  return op.computing(activation_op(activation), {input});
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

// The interpreter negates stored integers, whatever their scale.
Operand negate(TfliteOperator& op) {
  const Activation negation = Activation::of(Function::linear, -1);
  if (is_float(op.input(0).info.dtype)) return activate(op, negation);
  return op.formulas().on_integers(negation, op.input(0));
}

Operand prelu(TfliteOperator& op) {
  const Operand slope = op.input(1);
  Activation activation = Activation::of(Function::prelu);
  activation.slope = slope.values();
  activation.slope_quantization = slope.info.quantization;
  if (!slope.channels.empty()) throw Unsupported("with a scale for each channel");
  return activate(op, activation);
}

template <Function kFunction>
Operand on_floats(TfliteOperator& op) {
  return op.computing(activation_op(Activation::of(kFunction)), {op.plain_input(0)});
}

// It takes the stored values, whatever their scale.
Operand cast(TfliteOperator& op) {
  Operand input = op.input(0);
  input.info.quantization = {};
  return op.gives_bool() ? op.formulas().is_true(input)
                         : op.formulas().cast(input, op.stated_output().dtype);
}

// The file's reader has done it.
Operand densify(TfliteOperator& op) { return op.input(0); }

Operand quantize(TfliteOperator& op) {
  const Operand target = op.stated_result();
  if (target.channels.empty()) return op.computing(quantize_op(), {op.input(0)});
  if (!is_float(op.input(0).info.dtype)) throw Unsupported("of integers, for each channel");
  Formulas f = op.formulas();
  const auto [scales, zero_points] = channel_tensors(target);
  const Operand steps = f.rounded_away(f.apply(Arithmetic::div, op.input(0), Operand::of(scales)));
  Operand output =
      op.builder().add(quantize_op(), {f.apply(Arithmetic::add, steps, Operand::of(zero_points))},
                       stored_as(target.info.dtype, {1, 0}));
  output.set_quantization(target.channels, static_cast<int64_t>(target.channel_axis));
  return output;
}

Operand dequantize_channels(TfliteOperator& op, Operand stored) {
  const auto [scales, zero_points] = channel_tensors(stored);
  stored.channels.clear();
  Formulas f = op.formulas();
  const Operand steps =
      f.apply(Arithmetic::sub, f.cast(stored, DType::float32), Operand::of(zero_points));
  return f.apply(Arithmetic::mul, steps, Operand::of(scales));
}

Operand dequantize(TfliteOperator& op) {
  const Operand stored = op.input(0);
  if (stored.is_constant()) return Operand::of(stored.real_values().converted(DType::float32));
  if (!stored.channels.empty()) return dequantize_channels(op, stored);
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
          {Code::EXP, plain<Function::exp>},
          {Code::LOG, plain<Function::log>},
          {Code::RSQRT, plain<Function::rsqrt>},
          {Code::FLOOR, on_floats<Function::floor>},
          {Code::CEIL, on_floats<Function::ceil>},
          {Code::ROUND, on_floats<Function::round>},
          {Code::SIGN, plain<Function::sign>},
          {Code::SIN, on_floats<Function::sin>},
          {Code::COS, on_floats<Function::cos>},
          {Code::CAST, cast},
          {Code::DENSIFY, densify},
          {Code::QUANTIZE, quantize},
          {Code::DEQUANTIZE, dequantize}};
}

}  // namespace convrun

// ONNX's changes of type.

#include <algorithm>

#include "core/integers.h"
#include "models/constants.h"
#include "models/onnx/importer.h"
#include "numerics/conventions.h"
#include "ops/map/keys.h"
#include "ops/validation.h"

namespace convrun {
namespace {

Operand converted(OnnxImporter& onnx, DType dtype) {
  if (!onnx.has(0)) return no_elements();
  Operand input = onnx.real(0);
  if (input.is_constant() || dtype == input.info.dtype || !is_float(dtype) ||
      input.info.dtype == DType::int32) {
    input.info.quantization = {};
    return onnx.formulas().cast(input, dtype);
  }
  if (is_float(input.info.dtype)) {
    return onnx.builder().add(activation_op({}), {input}, stored_as(dtype));
  }
  input.info.quantization = {1, 0};
  return onnx.builder().add(dequantize_op(), {input}, stored_as(dtype));
}

Operand cast(OnnxImporter& onnx) {
  const int64_t type = onnx.node().integer("to", 0);
  if (!onnx_dtype(type)) throw Unsupported("to this type");
  if (is_onnx_uint16(type) && onnx.has(0)) {
    return onnx.formulas().remainder(converted(onnx, DType::int32),
                                     scalar_of(DType::int32, 1 << 16), true);
  }
  if (is_onnx_bool(type) && onnx.has(0)) return onnx.formulas().is_true(onnx.real(0));
  return converted(onnx, *onnx_dtype(type));
}

Operand cast_like(OnnxImporter& onnx) {
  const Operand like = onnx.input(1);
  const DType dtype = like.is_dequantized ? like.real_dtype : like.info.dtype;
  // An int32 may stand for a bool.
  if (dtype == DType::int32 && is_float(onnx.input(0).info.dtype)) {
    throw Unsupported("from floats to this type");
  }
  return converted(onnx, dtype);
}

// As a DynamicQuantizeLinear gives them.
bool has_computed_steps(const OnnxImporter& onnx) {
  return onnx.input(1).origin == Origin::layer ||
         (onnx.has(2) && onnx.input(2).origin == Origin::layer);
}

// The scale or the zero point, as a float32 that broadcasts to the input.
Operand computed_step(OnnxImporter& onnx, size_t place) {
  const Operand given = onnx.real(place);
  if (given.rank() > 1 || onnx.node().integer("block_size", 0) != 0) throw Unsupported("in blocks");
  if (onnx.node().integer("output_dtype", 0) != 0)
    throw Unsupported("with a computed scale and an output_dtype");
  Shape shape(onnx.input(0).rank(), 1);
  if (given.info.size() > 1) shape[checked_axis(onnx.node().integer("axis", 1), shape.size())] = -1;
  return onnx.formulas().cast(onnx.builder().reshaped(given, shape), DType::float32);
}

Operand dequantize_by_computed(OnnxImporter& onnx) {
  Formulas f = onnx.formulas();
  Operand steps = f.cast(onnx.real(0), DType::float32);
  if (onnx.has(2)) steps = f.apply(Arithmetic::sub, steps, computed_step(onnx, 2));
  return f.cast(f.apply(Arithmetic::mul, steps, computed_step(onnx, 1)), onnx.real(1).info.dtype);
}

Operand quantize_by_computed(OnnxImporter& onnx) {
  const DType dtype = onnx.has(2) ? onnx.input(2).info.dtype : DType::uint8;
  if (!is_quantized(dtype)) throw Unsupported("to this type, with a computed scale");
  Formulas f = onnx.formulas();
  Operand steps = f.cast(onnx.real(0), DType::float32);
  steps = f.apply(Function::round, f.apply(Arithmetic::div, steps, computed_step(onnx, 1)));
  if (onnx.has(2)) steps = f.apply(Arithmetic::add, steps, computed_step(onnx, 2));
  return onnx.builder().add(quantize_op(), {steps}, stored_as(dtype, {1, 0}));
}

Operand dequantize(OnnxImporter& onnx) {
  if (has_computed_steps(onnx)) return dequantize_by_computed(onnx);
  Operand operand = onnx.input(0);
  if (is_float(operand.info.dtype) || operand.is_dequantized) {
    if (!operand.is_guess) throw damaged("its input is not quantized");
    operand = onnx.builder().stand_in({onnx.scales_of(onnx.node()).dtype, operand.shape(), {}});
  }
  OnnxImporter::Scales scales = onnx.scales_of(onnx.node());
  for (Quantization& step : scales.list) {
    if (operand.is_lowered) step.zero_point = wrap32(int64_t{step.zero_point} + INT16_MIN);
  }
  operand.set_quantization(scales.list, onnx.node().integer("axis", 1));
  operand.real_dtype = scales.real_dtype;
  operand.is_dequantized = true;
  return operand;
}

Operand quantize_constant(const Operand& reals, const Operand& target, DType dtype) {
  const Tensor values = reals.values();
  const int64_t run = target.channels.empty() ? 1 : strides_of(values.shape())[target.channel_axis];
  Tensor stored(dtype, values.shape());
  for (int64_t i = 0; i < stored.size(); ++i) {
    const Quantization step = target.channels.empty()
                                  ? target.info.quantization
                                  : target.channels[i / run % target.channels.size()];
    stored.set_integer(
        i, quantize_value(static_cast<float>(values.at(i)), step, dtype, Rounding::onnx));
  }
  return Operand::of(stored);
}

Operand quantized(OnnxImporter& onnx, const OnnxImporter::Scales& scales) {
  Operand input = onnx.movable(0);
  Operand target = input;
  target.set_quantization(scales.list, onnx.node().integer("axis", 1));
  if (input.is_constant()) return quantize_constant(onnx.real(input), target, scales.dtype);

  Quantization quantization = target.info.quantization;
  if (!target.channels.empty()) {
    const auto [steps, zero_points] = channel_tensors(target);
    input = combine(onnx, Arithmetic::div,
                    {onnx.formulas().cast(onnx.real(input), DType::float32), Operand::of(steps)});
    // A zero point would move the ties.
    if (std::ranges::any_of(scales.list, &Quantization::zero_point)) {
      input = onnx.formulas().apply(Function::round, input);
    }
    input = combine(onnx, Arithmetic::add, {input, Operand::of(zero_points)});
    quantization = {1, 0};
  } else if (input.is_dequantized && input.info.dtype == scales.dtype &&
             input.info.quantization == target.info.quantization) {
    input.is_dequantized = false;
    return input;
  } else if (!is_8bit(input.info.dtype) || !is_8bit(scales.dtype)) {
    input = onnx.real(input);
  }
  return onnx.builder().add(quantize_op(), {input}, stored_as(scales.dtype, quantization));
}

Operand quantize(OnnxImporter& onnx) {
  if (has_computed_steps(onnx)) return quantize_by_computed(onnx);
  const OnnxImporter::Scales scales = onnx.scales_of(onnx.node());
  if (scales.dtype == DType::int32) throw Unsupported("to this type");
  const int64_t precision = onnx.node().integer("precision", 0);
  if (precision != 0 && onnx_dtype(precision) != DType::float32)
    throw Unsupported("with this precision");
  Operand output = quantized(onnx, scales);
  output.is_lowered = scales.is_lowered;
  return output;
}

Operand quantize_dynamically(OnnxImporter& onnx) {
  Formulas formulas = onnx.formulas();
  const Operand input = onnx.real(0);
  if (input.info.dtype != DType::float32) throw damaged("its input is not float32");
  const auto [stored, scale, zero_point] = formulas.quantize_over_range(input, axes_from(0, input));
  return onnx.give({formulas.cast(stored, DType::uint8), onnx.builder().reshaped(scale, {}),
                    onnx.builder().reshaped(formulas.cast(zero_point, DType::uint8), {})});
}

}  // namespace

// `saturate` and `round_mode` are for 8-bit floats alone.
OnnxConversions onnx_quantizations() {
  return {{"Cast", cast, "to saturate round_mode"},
          {"DynamicQuantizeLinear", quantize_dynamically},
          {"CastLike", cast_like, "saturate round_mode"},
          {"DequantizeLinear", dequantize, "axis block_size output_dtype"},
          {"QuantizeLinear", quantize, "axis block_size output_dtype precision saturate"}};
}

}  // namespace convrun

// ONNX's changes of type.

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "numerics/conventions.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

Operand cast_computed(OnnxImporter& onnx) {
  Operand input = onnx.real(onnx.input(0));
  const std::optional<DType> dtype = onnx_dtype(onnx.node().integer("to", 0));
  if (dtype == input.info.dtype) return input;
  if (!dtype || !is_float(*dtype) || input.info.dtype == DType::int32) {
    throw Unsupported("between these types");
  }
  if (is_float(input.info.dtype)) {
    return onnx.builder().add(activation_op({}), {input}, stored_as(*dtype));
  }
  input.info.quantization = {1, 0};
  return onnx.builder().add(dequantize_op(), {input}, stored_as(*dtype));
}

Operand dequantize(OnnxImporter& onnx) {
  Operand operand = onnx.input(0);
  if (is_float(operand.info.dtype) || operand.is_dequantized) {
    if (!operand.is_guess) throw damaged("its input is not quantized");
    operand = onnx.builder().stand_in({onnx.scales_of(onnx.node()).dtype, operand.shape(), {}});
  }
  if (operand.info.dtype == DType::int32 && !operand.is_known()) throw Unsupported("on int32");
  operand.set_quantization(onnx.scales_of(onnx.node()).list, onnx.node().integer("axis", 1));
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

Operand quantize(OnnxImporter& onnx) {
  const OnnxImporter::Scales scales = onnx.scales_of(onnx.node());
  if (is_float(scales.dtype)) throw Unsupported("to this type");
  Operand input = onnx.movable(0);
  Operand target = input;
  target.set_quantization(scales.list, onnx.node().integer("axis", 1));
  if (input.is_constant()) return quantize_constant(onnx.real(input), target, scales.dtype);

  Quantization quantization = target.info.quantization;
  if (!target.channels.empty()) {
    const auto [steps, zero_points] = channel_tensors(target);
    input = combine(onnx, Arithmetic::div, {onnx.real(input), Operand::of(steps)});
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

}  // namespace

std::pair<Tensor, Tensor> channel_tensors(const Operand& operand) {
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  for (const Quantization& channel : operand.channels) {
    scales.push_back(channel.scale);
    zero_points.push_back(channel.zero_point);
  }
  return {along_axis(vector_of(DType::float32, scales), operand.channel_axis, operand.rank()),
          along_axis(vector_of(DType::float32, zero_points), operand.channel_axis, operand.rank())};
}

OnnxConversions onnx_quantizations() {
  return {{"Cast", cast_computed}, {"DequantizeLinear", dequantize}, {"QuantizeLinear", quantize}};
}

}  // namespace convrun

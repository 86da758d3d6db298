// The tensors that an operator reads.

#include <algorithm>

#include "core/integers.h"
#include "models/onnx/importer.h"
#include "ops/map/keys.h"

namespace convrun {

Operand OnnxImporter::operand_named(const std::string& name) const {
  if (operands_.contains(name)) return operands_.at(name);
  if (unusable_.contains(name)) throw Unsupported("on this type of tensor");
  if (empty_.contains(name)) throw Unsupported("on an empty tensor");
  throw damaged(name.empty() ? "an input is missing"
                             : formatted("nothing before it gives the tensor \"{}\"", name));
}

bool OnnxImporter::has(size_t place) const {
  return !node().input(place).empty() && !empty_.contains(node().input(place));
}

Operand OnnxImporter::input(size_t place) const { return operand_named(node().input(place)); }

std::vector<Operand> OnnxImporter::inputs() const {
  std::vector<Operand> operands;
  for (size_t place = 0; place < node().inputs.size(); ++place) {
    if (has(place)) operands.push_back(input(place));
  }
  if (operands.empty()) throw damaged("it has no input");
  return operands;
}

Operand OnnxImporter::real(const Operand& operand) {
  Operand result = operand;
  result.is_dequantized = false;
  result.channels.clear();
  // Plain integers stand for themselves.
  if (is_8bit(operand.info.dtype) && !operand.is_dequantized) {
    result.info.quantization = {1, 0};
  }
  if (std::exchange(result.is_lowered, false) && !operand.is_dequantized) {
    result.info.quantization = {};
    return formulas().apply(Arithmetic::sub, formulas().cast(result, DType::int32), INT16_MIN);
  }
  if (!operand.is_dequantized) return result;
  if (operand.is_constant())
    return Operand::of(operand.real_values().converted(operand.real_dtype));
  if (reals_.contains(operand.name)) return reals_.at(operand.name);

  const auto maker = makers_.find(operand.name);
  const size_t previous =
      builder_.set_operator(maker == makers_.end() ? node().index : maker->second);
  const bool is_int32 = operand.info.dtype == DType::int32;
  if (operand.channels.empty() && !is_int32) {
    const bool is_plain = operand.real_dtype == DType::float32;
    result = builder_.add(dequantize_op(), {result},
                          is_plain ? Request() : stored_as(operand.real_dtype));
  } else {
    result.info.quantization = {1, 0};
    result = is_int32 ? formulas().cast(result, DType::float32)
                      : builder_.add(dequantize_op(), {result});
    const auto [scales, zero_points] = channel_tensors(operand);
    result = combine(*this, Arithmetic::sub, {result, Operand::of(zero_points)});
    result = combine(*this, Arithmetic::mul, {result, Operand::of(scales)});
    result = formulas().cast(result, operand.real_dtype);
  }
  builder_.set_operator(previous);
  builder_.name(result, operand.name);
  if (!operand.name.empty()) reals_[operand.name] = result;
  return result;
}

Operand OnnxImporter::movable(size_t place) {
  const Operand operand = input(place);
  const bool is_plain = operand.channels.empty() && operand.info.dtype != DType::int32;
  return is_plain ? operand : real(operand);
}

Operand OnnxImporter::channels_last(const Operand& operand) {
  return builder_.arranged(operand, channels_last_order(operand.rank()));
}

std::vector<int64_t> OnnxImporter::integers(const std::string& attribute, size_t place) const {
  return has(place) ? input(place).integers() : node().attribute(attribute).integers;
}

std::optional<Operand> OnnxImporter::known(const std::string& name) const {
  if (!operands_.contains(name) || !operands_.at(name).is_known()) return std::nullopt;
  Operand operand = operands_.at(name);
  if (!operand.is_dequantized) operand.info.quantization = {};
  return operand;
}

OnnxImporter::Scales OnnxImporter::scales_of(const OnnxNode& node) const {
  const Tensor scales = operand_named(node.input(1)).values();
  if (scales.shape().size() > 1 || node.integer("block_size", 0) != 0) {
    throw Unsupported("in blocks");
  }
  // A QuantizeLinear states its integers' type so, and a DequantizeLinear its floats'.
  const bool quantizes = node.type == "QuantizeLinear";
  const int64_t stated = node.integer("output_dtype", 0);
  if (stated != 0 && (!onnx_dtype(stated) || is_float(*onnx_dtype(stated)) == quantizes)) {
    throw Unsupported("with this output_dtype");
  }
  const bool has_zero = !node.input(2).empty();
  const DType unstated = quantizes && stated != 0 ? *onnx_dtype(stated) : DType::uint8;
  const Tensor zero_points =
      has_zero ? operand_named(node.input(2)).values() : Tensor(unstated, {});
  if (is_float(zero_points.dtype())) throw damaged("a zero point is no integer");
  Scales result{zero_points.dtype(), {}};
  if (is_float(scales.dtype())) result.real_dtype = scales.dtype();
  if (!quantizes && stated != 0) result.real_dtype = *onnx_dtype(stated);
  result.is_lowered =
      quantizes && (has_zero ? uint16_.contains(node.input(2)) : is_onnx_uint16(stated));
  if (result.is_lowered) result.dtype = DType::int16;
  for (int64_t i = 0; i < std::max(scales.size(), zero_points.size()); ++i) {
    const int64_t zero_point = zero_points.integer_at(i % zero_points.size());
    result.list.push_back({static_cast<float>(scales.at(i % scales.size())),
                           wrap32(zero_point + (result.is_lowered ? INT16_MIN : 0))});
  }
  return result;
}

}  // namespace convrun

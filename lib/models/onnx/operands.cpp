// The tensors that an operator reads.

#include <algorithm>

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
  if (is_8bit(operand.info.dtype) && (!operand.is_dequantized || !operand.channels.empty())) {
    result.info.quantization = {1, 0};
  }
  if (!operand.is_dequantized) return result;
  if (operand.is_constant()) return Operand::of(operand.real_values());
  if (reals_.contains(operand.name)) return reals_.at(operand.name);

  const auto maker = makers_.find(operand.name);
  const size_t previous =
      builder_.set_operator(maker == makers_.end() ? node().index : maker->second);
  result = builder_.add(dequantize_op(), {result});
  if (!operand.channels.empty()) {
    const auto [scales, zero_points] = channel_tensors(operand);
    result = combine(*this, Arithmetic::sub, {result, Operand::of(zero_points)});
    result = combine(*this, Arithmetic::mul, {result, Operand::of(scales)});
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
  const std::optional<DType> stated = onnx_dtype(node.integer("output_dtype", 0));
  const Tensor zero_points = node.input(2).empty() ? Tensor(stated.value_or(DType::uint8), {})
                                                   : operand_named(node.input(2)).values();
  if (is_float(zero_points.dtype()) && !node.input(2).empty()) {
    throw damaged("a zero point is no integer");
  }
  Scales result{zero_points.dtype(), {}};
  for (int64_t i = 0; i < std::max(scales.size(), zero_points.size()); ++i) {
    result.list.push_back({static_cast<float>(scales.at(i % scales.size())),
                           static_cast<int32_t>(zero_points.integer_at(i % zero_points.size()))});
  }
  return result;
}

}  // namespace convrun

#include <algorithm>
#include <cmath>

#include "models/constants.h"
#include "models/onnx/rewrites.h"

namespace convrun {
namespace {

struct Steps {
  DType dtype = DType::uint8;
  Quantization quantization;

  [[nodiscard]] float real(int64_t stored) const {
    return static_cast<float>(stored - quantization.zero_point) * quantization.scale;
  }
  bool operator==(const Steps&) const = default;
};

// Nothing if their ranges do not meet.
std::optional<Quantization> shared_range(const Steps& first, const Steps& second) {
  const auto [low, high] = range_of(first.dtype);
  const float lowest = std::max(first.real(low), second.real(low));
  const float scale =
      (std::min(first.real(high), second.real(high)) - lowest) / static_cast<float>(high - low);
  if (!std::isnormal(scale) || scale < 0) return std::nullopt;
  return Quantization{scale,
                      static_cast<int32_t>(std::round(static_cast<float>(low) - lowest / scale))};
}

class PairMerger {
 public:
  explicit PairMerger(OnnxModel& model) : model_(model) {
    for (const OnnxTensor& tensor : model.initializers) constants_[tensor.name] = tensor.data;
    for (OnnxNode& node : model.nodes) {
      if (node.type == "Constant")
        constants_[node.outputs[0]] = node.attribute("value").tensor.data;
      for (const std::string& name : node.inputs) readers_[name].push_back(&node);
    }
    for (const std::string& name : model.outputs) readers_.erase(name);
  }

  void merge_from(OnnxNode& first) {
    if (first.type != "QuantizeLinear") return;
    std::vector<OnnxNode*> chain{&first};
    for (const char* type : {"DequantizeLinear", "QuantizeLinear", "DequantizeLinear"}) {
      const std::vector<OnnxNode*>& readers = readers_[chain.back()->outputs[0]];
      if (readers.size() != 1 || readers[0]->type != type) return;
      chain.push_back(readers[0]);
    }
    const std::optional<Steps> outer = steps_of(*chain[0]);
    const std::optional<Steps> inner = steps_of(*chain[2]);
    if (!outer || !inner || outer != steps_of(*chain[1]) || inner != steps_of(*chain[3]) ||
        outer->dtype != inner->dtype || outer == inner) {
      return;
    }
    const std::optional<Quantization> merged = shared_range(*outer, *inner);
    if (!merged) return;
    // With equal scales, the second pair changes nothing and gives no layer.
    const std::string scale = add_constant(DType::float32, merged->scale);
    const std::string zero_point = add_constant(outer->dtype, merged->zero_point);
    for (OnnxNode* node : chain) node->inputs = {node->inputs[0], scale, zero_point};
  }

 private:
  std::optional<Steps> steps_of(const OnnxNode& node) {
    const Tensor& scale = constants_[node.input(1)];
    const Tensor& zero_point = constants_[node.input(2)];
    if (scale.size() != 1 || scale.dtype() != DType::float32 || zero_point.size() != 1 ||
        !is_8bit(zero_point.dtype())) {
      return std::nullopt;
    }
    return Steps{zero_point.dtype(),
                 {static_cast<float>(scale.at(0)), static_cast<int32_t>(zero_point.integer_at(0))}};
  }

  std::string add_constant(DType dtype, double value) {
    std::string name = formatted("merged{}{}", kHiddenMark, model_.initializers.size());
    constants_[name] = vector_of(dtype, std::array{value}).reshaped({});
    model_.initializers.push_back({name, constants_[name]});
    return name;
  }

  OnnxModel& model_;
  std::map<std::string, Tensor> constants_;
  std::map<std::string, std::vector<OnnxNode*>> readers_;  // of the tensors that are no outputs
};

}  // namespace

void merge_doubled_pairs(OnnxModel& model) {
  PairMerger merger(model);
  for (OnnxNode& node : model.nodes) merger.merge_from(node);
}

}  // namespace convrun

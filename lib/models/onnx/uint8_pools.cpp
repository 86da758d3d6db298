#include <algorithm>

#include "models/onnx/rewrites.h"

namespace convrun {

void mark_uint8_pools(OnnxModel& model) {
  const auto sums_products = [](const OnnxNode& node) {
    return node.type == "Conv" || node.type == "Gemm" || node.type == "MatMul";
  };
  if (std::ranges::any_of(model.nodes, sums_products)) return;
  std::map<std::string, std::vector<OnnxNode*>> readers;
  for (OnnxNode& node : model.nodes) {
    for (const std::string& name : node.inputs) readers[name].push_back(&node);
  }
  for (const std::string& name : model.outputs) readers[name].push_back(nullptr);
  const auto only_reader = [&](const OnnxNode* node, std::string_view type) -> OnnxNode* {
    if (node == nullptr || readers[node->outputs.front()].size() != 1) return nullptr;
    OnnxNode* reader = readers[node->outputs.front()].front();
    return reader != nullptr && reader->type == type ? reader : nullptr;
  };
  for (const OnnxNode& node : model.nodes) {
    if (node.type != "QuantizeLinear") continue;
    OnnxNode* pool = only_reader(only_reader(&node, "DequantizeLinear"), "AveragePool");
    const OnnxNode* last = only_reader(only_reader(pool, "QuantizeLinear"), "DequantizeLinear");
    if (last != nullptr) pool->moves_to_uint8 = readers[last->outputs.front()].size() == 1;
  }
}

}  // namespace convrun

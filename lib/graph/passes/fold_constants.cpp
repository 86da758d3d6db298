#include <algorithm>

#include "graph/passes.h"
#include "ops/reference.h"

namespace convrun {
namespace {

// A kept value is left to the device, since that is what the user means to see.
bool compute_now(Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  Value& output = graph.value(node.outputs.front());
  if (node.outputs.size() > 1 || output.is_kept || output.consumers.empty()) return false;
  std::vector<Tensor> inputs;
  for (const ValueId input : node.inputs) inputs.push_back(graph.value(input).constant);
  if (std::ranges::any_of(inputs, &Tensor::empty)) return false;
  output.constant = run_reference(node.layer, inputs);
  graph.remove(id, std::ranges::min(output.consumers));
  return true;
}

void move_constants_into_map(Graph& graph, NodeId id) {
  Node& node = graph.node(id);
  Map& map = std::get<Map>(node.layer.operation);
  std::vector<Source> moved;
  std::vector<ValueId> inputs;
  std::vector<TensorInfo> infos;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Tensor& constant = graph.value(node.inputs[i]).constant;
    const bool is_last_left = inputs.empty() && i + 1 == node.inputs.size();
    if (!constant.empty() && constant.size() < node.layer.output.size() && !is_last_left) {
      moved.push_back({Source::Kind::constant, map.constants.size()});
      map.constants.push_back(constant);
    } else {
      moved.push_back({Source::Kind::input, inputs.size()});
      inputs.push_back(node.inputs[i]);
      infos.push_back(node.layer.inputs[i]);
    }
  }
  for (MapStep& step : map.steps) {
    for (Source& source : step.sources) {
      if (source.kind == Source::Kind::input) source = moved[source.index];
    }
  }
  node.layer.inputs = infos;
  graph.set_inputs(id, inputs);
}

}  // namespace

void fold_constants(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    if (!compute_now(graph, id) && graph.node(id).layer.map() != nullptr)
      move_constants_into_map(graph, id);
  }
}

}  // namespace convrun

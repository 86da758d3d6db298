#include <algorithm>

#include "graph/passes.h"

namespace convrun {
namespace {

// Which of a product's two inputs has one factor for each image and channel.
std::optional<size_t> gate_among(const Layer& map) {
  const MapStep* step = map.only_step();
  const Binary* binary = step != nullptr ? step->as<Binary>() : nullptr;
  if (binary == nullptr || binary->arithmetic != Arithmetic::mul || map.inputs.size() != 2)
    return std::nullopt;
  Shape factors(map.output.shape.size(), 1);
  factors.front() = map.output.shape.front();
  factors.back() = map.output.shape.back();
  for (const size_t i : {0, 1}) {
    if (map.inputs[i].shape == factors && map.inputs[1 - i].shape == map.output.shape) return i;
  }
  return std::nullopt;
}

}  // namespace

void fuse_gates(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    Node& node = graph.node(id);
    auto* conv = std::get_if<Convolution>(&node.layer.operation);
    if (conv == nullptr || conv->input_channels_first ||
        conv->kind == ConvolutionKind::fully_connected ||
        std::ranges::count(node.inputs, node.inputs.front()) > 1) {
      continue;
    }
    const std::optional<NodeId> producer = graph.private_producer(node.inputs.front(), id);
    const auto gate = producer ? gate_among(graph.node(*producer).layer) : std::nullopt;
    if (!gate) continue;

    const Node& product = graph.node(*producer);
    conv->gate = *product.layer.only_step();
    for (Source& source : conv->gate->sources) source.index = source.index == *gate ? 1 : 0;
    node.layer.inputs.front() = product.layer.inputs[1 - *gate];
    node.layer.inputs.push_back(product.layer.inputs[*gate]);
    std::vector<ValueId> inputs = node.inputs;
    inputs.front() = product.inputs[1 - *gate];
    inputs.push_back(product.inputs[*gate]);
    graph.set_inputs(id, inputs);
    graph.remove(*producer, id);
  }
}

}  // namespace convrun

#include <algorithm>

#include "graph/chains.h"
#include "graph/copies.h"
#include "graph/passes.h"
#include "numerics/concat_table.h"

namespace convrun {
namespace {

// The producer of a concat's input with the rescale at its epilogue's end, if that is the same.
std::optional<Layer> rescaling_producer(const Graph& graph, NodeId concat, size_t input) {
  const Node& node = graph.node(concat);
  Value value = graph.value(node.inputs[input]);
  const std::optional<NodeId> producer = graph.private_producer(node.inputs[input], concat);
  if (!producer || value.is_shown || value.consumers.size() > 1 ||
      graph.node(*producer).layer.convolution() == nullptr) {
    return std::nullopt;
  }
  Layer layer = graph.node(*producer).layer;
  value.info.quantization = node.layer.output.quantization;
  value.rescaled_by = node.layer.rounding;
  MapStep step = *rescaling_of(value, layer.output).only_step();
  if (ByteMapping(step).table() != concat_table(node.layer, input)) return std::nullopt;

  auto& conv = std::get<Convolution>(layer.operation);
  std::vector<MapStep>& steps = conv.epilogue.steps;
  if (steps.empty()) {
    conv.result = layer.output;
  } else {
    step.sources = {{Source::Kind::step, steps.size() - 1}};
  }
  step.channel_axis = layer.channel_axis;
  layer.output = step.output;
  steps.push_back(std::move(step));
  if (!is_short(conv.epilogue, layer.inputs.size()) ||
      hides_a_tie(conv.epilogue, is_float(conv.result.dtype))) {
    return std::nullopt;
  }
  return layer;
}

// Only if no input is left to rescale, since the concat is a step anyway then.
void move_rescales(Graph& graph, NodeId id) {
  Node& node = graph.node(id);
  const Quantization joined = node.layer.output.quantization;
  std::vector<std::pair<size_t, Layer>> producers;
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    if (node.layer.inputs[input].quantization == joined) continue;
    std::optional<Layer> producer = rescaling_producer(graph, id, input);
    if (!producer) return;
    producers.emplace_back(input, std::move(*producer));
  }
  for (auto& [input, layer] : producers) {
    Value& value = graph.value(node.inputs[input]);
    value.info.quantization = node.layer.inputs[input].quantization = joined;
    value.rescaled_by = node.layer.rounding;
    graph.node(value.producer.value()).layer = std::move(layer);
  }
}

}  // namespace

void fuse_rescales(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    const Layer& layer = graph.node(id).layer;
    if (rescales(layer) && is_8bit(layer.output.dtype)) move_rescales(graph, id);
  }
}

}  // namespace convrun

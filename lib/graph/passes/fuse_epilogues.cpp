#include <algorithm>

#include "graph/chains.h"
#include "graph/passes.h"
#include "ops/convolution/epilogue.h"

namespace convrun {
namespace {

bool can_be_epilogue(const Layer& map, const Layer& conv) {
  return conv.convolution() != nullptr && conv.convolution()->epilogue.steps.empty() &&
         fits_an_epilogue(map, conv) && row_means_in(*map.map()) == 0 &&
         !hides_a_tie(*map.map(), is_float(conv.output.dtype));
}

void make_epilogue(Graph& graph, NodeId id, NodeId producer) {
  Node& node = graph.node(id);
  const ValueId result = graph.node(producer).outputs.front();
  Layer layer = graph.node(producer).layer;
  std::vector<ValueId> inputs = graph.node(producer).inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == result) continue;
    inputs.push_back(node.inputs[i]);
    layer.inputs.push_back(node.layer.inputs[i]);
  }
  auto& conv = std::get<Convolution>(layer.operation);
  conv.result = layer.output;
  conv.epilogue = *node.layer.map();
  for (MapStep& step : conv.epilogue.steps) {
    for (Source& source : step.sources) {
      if (source.kind == Source::Kind::input)
        source.index = node.inputs[source.index] == result ? 0 : 1;
    }
  }
  layer.output = node.layer.output;
  node.layer = std::move(layer);
  graph.set_inputs(id, inputs);
  graph.remove(producer, id);
}

}  // namespace

void fuse_epilogues(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.layer.map() == nullptr) continue;
    // Of two convolutions the later, whose input then lives no longer than before.
    std::optional<NodeId> chosen;
    for (const ValueId input : node.inputs) {
      const std::optional<NodeId> producer = graph.private_producer(input, id);
      if (producer && can_be_epilogue(node.layer, graph.node(*producer).layer))
        chosen = std::max(chosen, producer);
    }
    if (chosen) make_epilogue(graph, id, *chosen);
  }
}

}  // namespace convrun

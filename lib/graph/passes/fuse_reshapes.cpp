#include "graph/copies.h"
#include "graph/passes.h"

namespace convrun {
namespace {

bool only_regroups_rows(const Layer& layer) {
  const std::vector<CopyPiece> pieces = plain_pieces(layer);
  return pieces.size() == 1 && is_in_order(pieces[0].shape, pieces[0].from) &&
         layer.output.size() == layer.input().size() && !layer.output.shape.empty() &&
         layer.output.row_length() == layer.input().row_length();
}

}  // namespace

void fuse_reshapes(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    Node& node = graph.node(id);
    if (!only_regroups_rows(node.layer)) continue;
    const std::vector<NodeId>& readers = graph.value(node.outputs.front()).consumers;
    const std::optional<NodeId> producer = graph.private_producer(node.inputs.front(), id);
    if (!producer || readers.empty() || graph.node(readers.front()).layer.map() == nullptr)
      continue;
    Layer layer = graph.node(*producer).layer;
    // A slope has the old shape's rank.
    if (layer.convolution() == nullptr || layer.channels_first() ||
        !layer.convolution()->activation.slope.empty()) {
      continue;
    }
    layer.output = node.layer.output;
    layer.channel_axis = layer.output.shape.size() - 1;
    node.layer = std::move(layer);
    graph.set_inputs(id, graph.node(*producer).inputs);
    graph.remove(*producer, id);
  }
}

}  // namespace convrun

#include <algorithm>

#include "graph/passes.h"

namespace convrun {
namespace {

// Whether it is a convolution of floats that reads its input's rows of channels as they are.
bool reads_plain_floats(const Layer& layer) {
  const Convolution* conv = layer.convolution();
  return conv != nullptr && !conv->prologue && !conv->input_channels_first &&
         conv->kind != ConvolutionKind::transposed && is_float(layer.input().dtype) &&
         layer.input().row_length() == conv->input_channels;
}

// Whether each output pixel follows from the same input pixel alone.
bool is_pointwise(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  const auto keeps_pixels = [](const Axis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 && axis.input == axis.output;
  };
  return conv.groups == 1 && layer.inputs.size() == 1 && !layer.channels_first() &&
         layer.output.row_length() == conv.output_channels &&
         std::ranges::all_of(conv.axes, keeps_pixels);
}

}  // namespace

void fuse_expansions(Graph& graph, const IsFaster& is_faster) {
  for (const NodeId id : graph.nodes()) {
    Node& node = graph.node(id);
    if (!reads_plain_floats(node.layer) || node.layer.convolution()->group_inputs() > 1 ||
        node.inputs.size() > 1) {
      continue;
    }
    const std::optional<NodeId> producer = graph.private_producer(node.inputs.front(), id);
    if (!producer) continue;
    const Node& first = graph.node(*producer);
    if (!reads_plain_floats(first.layer) || !is_pointwise(first.layer)) continue;

    Layer whole = with_expansion(node.layer, first.layer);
    if (!is_faster(whole)) continue;
    node.layer = std::move(whole);
    graph.set_inputs(id, std::vector(first.inputs));
    graph.remove(*producer, id);
  }
}

}  // namespace convrun

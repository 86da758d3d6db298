#include <algorithm>

#include "core/disjoint_sets.h"
#include "graph/copies.h"
#include "graph/passes.h"

namespace convrun {
namespace {

bool is_spatial_convolution(const Layer& layer) {
  return layer.convolution() != nullptr &&
         layer.convolution()->kind != ConvolutionKind::fully_connected;
}

void read_through_transposition(Graph& graph, NodeId id) {
  Node& node = graph.node(id);
  const std::optional<NodeId> producer = graph.private_producer(node.inputs.front(), id);
  if (!producer || !is_spatial_convolution(node.layer)) return;
  const Node& before = graph.node(*producer);
  auto& conv = std::get<Convolution>(node.layer.operation);
  const std::vector<CopyPiece> pieces = plain_pieces(before.layer);
  if (pieces.size() != 1 || conv.input_channels_first ||
      before.layer.input().size() != before.layer.output.size()) {
    return;
  }
  const CopyPiece& piece = pieces.front();
  const CopyPiece turning =
      simplified(transposing_copy({conv.batch, conv.input_channels, conv.input_pixels()}, {0, 2, 1})
                     .pieces.front());
  if (piece.shape != turning.shape || piece.from != turning.from || piece.to != turning.to) return;
  conv.input_channels_first = true;
  node.layer.inputs.front().shape = before.layer.input().shape;
  graph.set_inputs(id, before.inputs);
  graph.remove(*producer, id);
}

bool has_channels_second(const Layer& layer) {
  return layer.channel_axis == 1 && layer.channels_first();
}

// Whether the layer works as well with all its tensors turned.
bool turns_as_a_whole(const Layer& layer) {
  const Shape& shape = layer.output.shape;
  if (layer.window() != nullptr)
    return has_channels_second(layer) && layer.window()->outer == shape[0] * shape[1];
  const auto has_its_rank = [&](const TensorInfo& input) {
    return input.shape.size() == shape.size();
  };
  // Only a requantize has values for each channel that are no tensor.
  const MapStep* step = layer.only_step();
  return step != nullptr && step->as<Requantize>() == nullptr &&
         std::ranges::all_of(layer.inputs, has_its_rank);
}

void turn(Shape& shape) { std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end()); }

void turn(Tensor& tensor, size_t rank) {
  if (!tensor.empty())
    tensor = tensor.reshaped(with_rank(tensor.shape(), rank)).transposed(turning_order(rank));
}

void turn_output(Signature& signature) {
  turn(signature.output.shape);
  signature.channel_axis = signature.output.shape.size() - 1;
}

void turn_whole(Layer& layer) {
  const size_t rank = layer.output.shape.size();
  for (TensorInfo& input : layer.inputs) turn(input.shape);
  turn_output(layer);
  if (auto* window = std::get_if<Window>(&layer.operation)) {
    window->outer = layer.output.shape.front();
    window->inner = layer.output.shape.back();
    return;
  }
  Map& map = std::get<Map>(layer.operation);
  for (Tensor& constant : map.constants) turn(constant, rank);
  MapStep& step = map.steps.front();
  for (TensorInfo& input : step.inputs) turn(input.shape = with_rank(input.shape, rank));
  turn_output(step);
  if (auto* activation = std::get_if<Activation>(&step.function)) turn(activation->slope, rank);
}

// Values that maps and pools join are turned together or not at all. A region is turned if only
// channels-first convolutions lead into it and out of it.
std::vector<bool> values_to_turn(const Graph& graph) {
  DisjointSets regions(graph.value_count());
  std::vector<ValueId> fixed;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (turns_as_a_whole(node.layer)) {
      for (const ValueId input : node.inputs) regions.join(input, node.outputs.front());
    } else if (!is_spatial_convolution(node.layer) || !has_channels_second(node.layer)) {
      fixed.insert(fixed.end(), node.inputs.begin(), node.inputs.end());
      fixed.insert(fixed.end(), node.outputs.begin(), node.outputs.end());
    }
  }
  for (ValueId id = 0; id < graph.value_count(); ++id) {
    if (graph.value(id).is_kept || !graph.value(id).producer) fixed.push_back(id);
  }
  std::vector<bool> is_free(graph.value_count(), true);
  for (const ValueId id : fixed) is_free[regions.leader_of(id)] = false;
  std::vector<bool> turned(graph.value_count());
  for (ValueId id = 0; id < turned.size(); ++id) turned[id] = is_free[regions.leader_of(id)];
  return turned;
}

}  // namespace

void choose_layouts(Graph& graph) {
  const std::vector<bool> turned = values_to_turn(graph);
  for (const NodeId id : graph.nodes()) {
    Node& node = graph.node(id);
    Layer& layer = node.layer;
    const bool turns_output = turned[node.outputs.front()];
    if (auto* conv = std::get_if<Convolution>(&layer.operation)) {
      if (turned[node.inputs.front()]) {
        conv->input_channels_first = false;
        turn(layer.inputs.front().shape);
      }
      if (turns_output) {
        turn_output(layer);
        turn(conv->activation.slope, layer.output.shape.size());
      }
      read_through_transposition(graph, id);
    } else if (turns_output) {
      turn_whole(layer);
    }
    if (!turns_output) continue;
    Value& output = graph.value(node.outputs.front());
    output.is_turned = true;
    turn(output.info.shape);
  }
}

}  // namespace convrun

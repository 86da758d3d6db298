#include <algorithm>

#include "graph/chains.h"
#include "graph/passes.h"

namespace convrun {
namespace {

// A convolution would spread any error that --check cannot bound.
bool rounds_at_most(const MapStep& step) {
  const auto* binary = step.as<Binary>();
  return is_exact(step) || (binary != nullptr && binary->arithmetic <= Arithmetic::mul);
}

// Which input has the output's shape, if any other is a gate, with a value for each image and
// channel, and all constants are by channel.
std::optional<size_t> whole_input_of(const Layer& map) {
  const Shape& shape = map.output.shape;
  const auto is_held = [&](const Tensor& constant) {
    return is_by_channel(constant, shape.size(), shape.size() - 1);
  };
  if (map.inputs.size() > 2 || !std::ranges::all_of(map.map()->constants, is_held) ||
      !std::ranges::all_of(map.map()->steps, rounds_at_most)) {
    return std::nullopt;
  }
  Shape gate(shape.size(), 1);
  gate.front() = shape.front();
  gate.back() = shape.back();
  for (size_t i = 0; i < map.inputs.size(); ++i) {
    if (map.inputs[i].shape == shape && map.inputs[i].dtype == map.output.dtype &&
        (map.inputs.size() == 1 || map.inputs[1 - i].shape == gate)) {
      return i;
    }
  }
  return std::nullopt;
}

// Whether it takes channels, by known indices that need no mending.
bool picks_channels(const Graph& graph, const Node& node) {
  const Lookup& lookup = *node.layer.lookup();
  const Tensor& indices = graph.value(node.inputs[1]).constant;
  if (indices.empty() || lookup.inner != 1 || lookup.cells != node.layer.input().row_length() ||
      lookup.indices != node.layer.output.row_length()) {
    return false;
  }
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (indices.integer_at(i) < 0 || indices.integer_at(i) >= lookup.cells) return false;
  }
  return true;
}

void swap_inputs(Node& map) {
  std::swap(map.inputs[0], map.inputs[1]);
  std::swap(map.layer.inputs[0], map.layer.inputs[1]);
  for (MapStep& step : std::get<Map>(map.layer.operation).steps) {
    for (Source& source : step.sources) {
      if (source.kind == Source::Kind::input) source.index = 1 - source.index;
    }
  }
}

// The node with its inputs in a prologue's order.
std::optional<Node> as_prologue(const Graph& graph, const Node& node) {
  if (node.layer.lookup() != nullptr && picks_channels(graph, node)) return node;
  const auto whole = node.layer.map() != nullptr ? whole_input_of(node.layer) : std::nullopt;
  if (!whole) return std::nullopt;
  Node ordered = node;
  if (*whole == 1) swap_inputs(ordered);
  return ordered;
}

}  // namespace

void fuse_prologues(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    Node& node = graph.node(id);
    auto* conv = std::get_if<Convolution>(&node.layer.operation);
    if (conv == nullptr || conv->input_channels_first ||
        conv->kind == ConvolutionKind::fully_connected ||
        std::ranges::count(node.inputs, node.inputs.front()) > 1) {
      continue;
    }
    const std::optional<NodeId> producer = graph.private_producer(node.inputs.front(), id);
    const auto first = producer ? as_prologue(graph, graph.node(*producer)) : std::nullopt;
    if (!producer || !first) continue;

    conv->prologue = std::make_shared<const Layer>(first->layer);
    std::vector<ValueId> inputs = node.inputs;
    inputs.front() = first->inputs.front();
    node.layer.inputs.front() = first->layer.input();
    if (first->inputs.size() > 1) {
      inputs.push_back(first->inputs.back());
      node.layer.inputs.push_back(first->layer.inputs.back());
    }
    graph.set_inputs(id, inputs);
    graph.remove(*producer, id);
  }
}

}  // namespace convrun

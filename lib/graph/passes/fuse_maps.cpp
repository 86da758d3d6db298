#include <algorithm>

#include "graph/chains.h"
#include "graph/passes.h"

namespace convrun {
namespace {

// Whether the layer takes the means of these rows. One team of work-items takes a whole row.
bool averages_rows_of(const Layer& layer, const TensorInfo& tensor) {
  constexpr int64_t kLongestRow = 4096;
  const int64_t row = tensor.row_length();
  if (layer.reduce() == nullptr || layer.reduce()->as<Mean>() == nullptr || row == 1) return false;
  Shape means = tensor.shape;
  means.back() = 1;
  return row <= kLongestRow && is_float(layer.output.dtype) &&
         layer.input().shape == tensor.shape && layer.output.shape == means;
}

// Two maps as one, while their steps are gathered.
class Merger {
 public:
  void append(const Node& node) {
    if (node.layer.map() != nullptr) {
      append(node, *node.layer.map());
    } else {
      append(node, Map{{step_of(node.layer, RowMean())}});
    }
  }

  // Turns the last node that was appended into the merged one, unless that would be too long.
  bool replace(Graph& graph, NodeId id) && {
    Layer layer(static_cast<const Signature&>(graph.node(id).layer), Map());
    std::vector<ValueId> outputs{graph.node(id).outputs.front()};
    for (const auto& [value, step] : made_) {
      if (value == outputs.front() || graph.is_private_to(value, id)) continue;
      outputs.push_back(value);
      map_.side_steps.push_back(step);
      layer.side_outputs.push_back(graph.value(value).info);
    }
    if (!is_short(map_, inputs_.size()) || hides_a_tie(map_, false)) return false;
    layer.inputs = infos_;
    layer.operation = std::move(map_);
    graph.node(id).layer = std::move(layer);
    graph.set_inputs(id, inputs_);
    graph.set_outputs(id, outputs);
    return true;
  }

 private:
  void append(const Node& node, const Map& own) {
    std::vector<Source> inputs;
    for (size_t i = 0; i < node.inputs.size(); ++i)
      inputs.push_back(source_of(node.inputs[i], node.layer.inputs[i]));
    append_steps(map_, own, inputs);
    made_.emplace_back(node.outputs.front(), map_.steps.size() - 1);
    // Which of these stay side outputs is settled at the end.
    for (size_t i = 0; i < map_.side_steps.size(); ++i)
      made_.emplace_back(node.outputs[1 + i], map_.side_steps[i]);
    map_.side_steps.clear();
  }

  Source source_of(ValueId value, const TensorInfo& info) {
    for (const auto& [made, step] : made_) {
      if (made == value) return {Source::Kind::step, step};
    }
    const size_t index = std::ranges::find(inputs_, value) - inputs_.begin();
    if (index == inputs_.size()) {
      inputs_.push_back(value);
      infos_.push_back(info);
    }
    return {Source::Kind::input, index};
  }

  Map map_;
  std::vector<ValueId> inputs_;
  std::vector<TensorInfo> infos_;
  std::vector<std::pair<ValueId, size_t>> made_;  // with the step that gives each
};

// The merged map runs in the later one's place, so no one may read the earlier one's before that.
bool can_wait_for(const Graph& graph, const Node& earlier, NodeId later, bool shares) {
  return std::ranges::all_of(earlier.outputs, [&](ValueId id) {
    const Value& value = graph.value(id);
    return shares ? !value.is_kept && std::ranges::min(value.consumers) >= later
                  : graph.is_private_to(id, later);
  });
}

// The means of a map's rows, or a map of such means, as a norm's factor is.
bool sums_up_rows(const Graph& graph, NodeId id, const TensorInfo& rows) {
  const Node& node = graph.node(id);
  if (node.layer.map() == nullptr) return averages_rows_of(node.layer, rows);
  return node.outputs.size() == 1 && std::ranges::any_of(node.inputs, [&](ValueId input) {
           const std::optional<NodeId> mean = graph.private_producer(input, id);
           return mean && averages_rows_of(graph.node(*mean).layer, rows) &&
                  graph.value(input).info.shape == node.layer.output.shape;
         });
}

// The steps before a norm's cast are better left to their convolution.
bool opens_a_norm(const Graph& graph, const Node& node, ValueId input) {
  const Map& map = *node.layer.map();
  const auto casts_it = [&](const MapStep& step) {
    return step.as<Cast>() != nullptr && step.sources[0].kind == Source::Kind::input &&
           node.inputs[step.sources[0].index] == input;
  };
  return std::ranges::any_of(map.steps, casts_it) &&
         (row_means_in(map) > 0 || graph.value(node.outputs.front()).consumers.size() > 1);
}

bool take_in_a_producer(Graph& graph, NodeId id, bool shares) {
  const Node& later = graph.node(id);
  for (const ValueId input : later.inputs) {
    const std::optional<NodeId> producer = graph.value(input).producer;
    if (!producer || (!shares && opens_a_norm(graph, later, input))) continue;
    const Node& earlier = graph.node(*producer);
    // A step that is broadcast is computed many times over, which only a saved mean repays.
    const bool is_alike =
        earlier.layer.map() != nullptr && earlier.layer.output.shape == later.layer.output.shape;
    if ((!is_alike && !sums_up_rows(graph, *producer, later.layer.output)) ||
        !can_wait_for(graph, earlier, id, shares && is_alike)) {
      continue;
    }
    Merger merger;
    merger.append(earlier);
    merger.append(later);
    if (!std::move(merger).replace(graph, id)) continue;
    graph.remove(*producer, id);
    return true;
  }
  return false;
}

void merge_maps(Graph& graph, bool shares) {
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).layer.map() == nullptr) continue;
    while (take_in_a_producer(graph, id, shares)) continue;
  }
}

}  // namespace

void fuse_maps(Graph& graph) { merge_maps(graph, /*shares=*/false); }
void fuse_shared_maps(Graph& graph) { merge_maps(graph, /*shares=*/true); }

}  // namespace convrun

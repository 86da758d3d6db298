#include "graph/graph.h"

#include <algorithm>
#include <numeric>

namespace convrun {

ValueId Graph::add_input(const TensorInfo& info) {
  Value& added = values_.emplace_back();
  added.info = info;
  return added.home = values_.size() - 1;
}

ValueId Graph::add_constant(const Tensor& tensor) {
  const ValueId id = add_input({tensor.dtype(), tensor.shape(), {}});
  values_[id].constant = tensor;
  return id;
}

NodeId Graph::add_node(Layer layer, const std::vector<ValueId>& inputs) {
  std::vector<ValueId> outputs{add_input(layer.output)};
  for (const TensorInfo& info : layer.side_outputs) outputs.push_back(add_input(info));
  const NodeId id = nodes_.size();
  nodes_.push_back({std::move(layer), {}, {}, {id}});
  set_inputs(id, inputs);
  set_outputs(id, outputs);
  return id;
}

std::vector<NodeId> Graph::nodes() const {
  std::vector<NodeId> ids;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (!nodes_[id].is_removed) ids.push_back(id);
  }
  return ids;
}

std::vector<NodeId> Graph::nodes_backwards() const {
  const std::vector<NodeId> ids = nodes();
  return {ids.rbegin(), ids.rend()};
}

bool Graph::is_private_to(ValueId value, NodeId node) const {
  return !values_[value].is_kept &&
         std::ranges::all_of(values_[value].consumers, [node](NodeId id) { return id == node; });
}

std::optional<NodeId> Graph::private_producer(ValueId value, NodeId node) const {
  const std::optional<NodeId> producer = values_[value].producer;
  const bool is_alone = producer && nodes_[*producer].outputs == std::vector{value};
  return is_alone && is_private_to(value, node) ? producer : std::nullopt;
}

void Graph::set_inputs(NodeId id, const std::vector<ValueId>& inputs) {
  for (const ValueId input : nodes_[id].inputs) std::erase(values_[input].consumers, id);
  nodes_[id].inputs = inputs;
  for (const ValueId input : inputs) values_[input].consumers.push_back(id);
}

void Graph::set_outputs(NodeId id, const std::vector<ValueId>& outputs) {
  for (const ValueId output : nodes_[id].outputs) {
    if (values_[output].producer == id) values_[output].producer.reset();
  }
  nodes_[id].outputs = outputs;
  for (const ValueId output : outputs) values_[output].producer = id;
}

void Graph::remove(NodeId id, std::optional<NodeId> heir) {
  set_inputs(id, {});
  set_outputs(id, {});
  Node& removed = nodes_[id];
  if (heir) {
    std::vector<NodeId>& covers = nodes_[*heir].covers;
    // The shorter list is copied, so a long chain takes time in proportion.
    if (covers.size() < removed.covers.size()) covers.swap(removed.covers);
    covers.insert(covers.end(), removed.covers.begin(), removed.covers.end());
  }
  removed = {};
  removed.is_removed = true;
}

Layer rescaling_of(const Value& value, const TensorInfo& before) {
  const TensorInfo after{before.dtype, before.shape, value.info.quantization};
  return map_layer({{before}, after, before.shape.size() - 1, value.rescaled_by.value()},
                   Quantize());
}

std::vector<size_t> turning_order(size_t rank) {
  std::vector<size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

std::vector<size_t> unturning_order(size_t rank) {
  std::vector<size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

}  // namespace convrun

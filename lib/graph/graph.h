#pragma once

// A network as values and the nodes between them, for passes to rewrite.

#include <optional>
#include <vector>

#include "ops/layer.h"

namespace convrun {

// Both stay valid through every pass. Nodes run in the order of their ids.
using ValueId = size_t;
using NodeId = size_t;

struct Value {
  TensorInfo info;                 // its view is into the bytes of `home`
  ValueId home = 0;                // itself, unless it lies within another value
  std::optional<NodeId> producer;  // the node that completes it. Inputs and constants have none
  std::vector<NodeId> consumers;   // once for each use
  Tensor constant;                 // the elements, where they are part of the network
  bool is_kept = false;            // someone looks at it, so it must exist whole and as it is
  bool is_shown = false;  // someone looks at it if it ends a step, so it must keep its scale then
  // Set if a pass has quantized it anew, to the scale of `info`, by this convention.
  std::optional<Rounding> rescaled_by;
  // Whether a pass moved its axis 1 to the end.
  bool is_turned = false;
};

struct Node {
  Layer layer;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;  // the layer's output, and then its side outputs
  // The nodes that it does the work of, as they were added: itself at first.
  std::vector<NodeId> covers;
  bool is_free = false;  // its output is a view that is complete already
  bool is_removed = false;
};

class Graph {
 public:
  ValueId add_input(const TensorInfo& info);
  ValueId add_constant(const Tensor& tensor);
  // It gets a new value for each output.
  NodeId add_node(Layer layer, const std::vector<ValueId>& inputs);

  // Passes may change these, but for the links, which the functions below keep in step.
  Value& value(ValueId id) { return values_[id]; }
  Node& node(NodeId id) { return nodes_[id]; }
  [[nodiscard]] const Value& value(ValueId id) const { return values_[id]; }
  [[nodiscard]] const Node& node(NodeId id) const { return nodes_[id]; }
  [[nodiscard]] size_t value_count() const { return values_.size(); }

  // Those that are not removed, in order.
  [[nodiscard]] std::vector<NodeId> nodes() const;
  [[nodiscard]] std::vector<NodeId> nodes_backwards() const;
  // Whether no one but this node needs the value.
  [[nodiscard]] bool is_private_to(ValueId value, NodeId node) const;
  // The producer of such a value, where that is all it gives.
  [[nodiscard]] std::optional<NodeId> private_producer(ValueId value, NodeId node) const;

  void set_inputs(NodeId id, const std::vector<ValueId>& inputs);
  void set_outputs(NodeId id, const std::vector<ValueId>& outputs);
  // `heir` takes over what the node covers. Outputs that no other node has taken lose their
  // producer.
  void remove(NodeId id, std::optional<NodeId> heir);

 private:
  std::vector<Value> values_;
  std::vector<Node> nodes_;
};

// What made a value that was `before` into the rescaled one.
Layer rescaling_of(const Value& value, const TensorInfo& before);

// For Tensor::transposed: the order that turns a value of this rank, and the one that turns it
// back.
std::vector<size_t> turning_order(size_t rank);
std::vector<size_t> unturning_order(size_t rank);

}  // namespace convrun

#pragma once

// A graph as the steps that run it, and the storages that they read and write.

#include <vector>

#include "graph/graph.h"

namespace convrun {

// The bytes of a value, and of all the views that lie within it.
struct Storage {
  enum class Kind {
    input,
    constant,
    kept,      // it outlasts the pass
    transient  // it is dead after its last step
  };
  Kind kind = Kind::transient;
  ValueId home = 0;
  TensorInfo info;
  size_t first_step = 0;
  size_t last_step = 0;

  [[nodiscard]] bool is_given() const { return kind == Kind::input || kind == Kind::constant; }
};

struct Step {
  NodeId node = 0;
  Layer layer;                          // its tensors have their views
  std::vector<size_t> inputs, outputs;  // storages
  bool is_free = false;
};

struct Schedule {
  std::vector<Step> steps;
  std::vector<Storage> storages;
  // By value. One that no step touches has none.
  std::vector<std::optional<size_t>> storage_of;
};

Schedule schedule_of(const Graph& graph);

}  // namespace convrun

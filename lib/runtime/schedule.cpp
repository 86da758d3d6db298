#include "runtime/schedule.h"

namespace convrun {
namespace {

// Makes the value's storage live in the step that is being added.
size_t touch(const Graph& graph, ValueId id, bool writes, Schedule& schedule) {
  const ValueId home = graph.value(id).home;
  const size_t step = schedule.steps.size();
  std::optional<size_t>& storage = schedule.storage_of[home];
  if (!storage) {
    const Storage::Kind kind = writes                               ? Storage::Kind::transient
                               : graph.value(home).constant.empty() ? Storage::Kind::input
                                                                    : Storage::Kind::constant;
    storage = schedule.storages.size();
    schedule.storages.push_back({kind, home, graph.value(home).info, step, step});
  }
  schedule.storages[*storage].last_step = step;
  return *storage;
}

}  // namespace

Schedule schedule_of(const Graph& graph) {
  Schedule schedule;
  schedule.storage_of.resize(graph.value_count());
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    Step step{id, node.layer, {}, {}, node.is_free};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      step.layer.inputs[i].view = graph.value(node.inputs[i]).info.view;
      step.inputs.push_back(touch(graph, node.inputs[i], /*writes=*/false, schedule));
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      TensorInfo& output = i == 0 ? step.layer.output : step.layer.side_outputs[i - 1];
      output.view = graph.value(node.outputs[i]).info.view;
      step.outputs.push_back(touch(graph, node.outputs[i], /*writes=*/true, schedule));
    }
    schedule.steps.push_back(std::move(step));
  }
  for (ValueId id = 0; id < graph.value_count(); ++id) {
    const auto storage = schedule.storage_of[id] = schedule.storage_of[graph.value(id).home];
    if (storage && graph.value(id).is_kept && !schedule.storages[*storage].is_given())
      schedule.storages[*storage].kind = Storage::Kind::kept;
  }
  return schedule;
}

}  // namespace convrun

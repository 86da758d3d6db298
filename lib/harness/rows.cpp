#include "harness/rows.h"

#include <algorithm>
#include <set>

namespace convrun {
namespace {

// Reports give a model's tensors in its own layout.
TensorInfo as_shown(const TensorInfo& stored, const std::vector<size_t>& order) {
  TensorInfo shown = stored;
  if (order.size() != stored.shape.size()) return shown;
  for (size_t axis = 0; axis < order.size(); ++axis) shown.shape[axis] = stored.shape[order[axis]];
  return shown;
}

}  // namespace

LayerResult row_for(const Entry& entry) {
  LayerResult row;
  row.name = entry.name;
  row.op = entry.op;
  row.source = entry.source;
  row.tensor = entry.tensor;
  row.follows_skip = entry.follows_skip;
  return row;
}

LayerResult row_for(const Member& member) {
  const Entry& entry = *member.entry;
  const Layer& layer = member.loaded.layer;
  LayerResult row = row_for(entry);
  for (const TensorInfo& input : layer.inputs)
    row.inputs.push_back(entry.op == "transpose" ? input : as_shown(input, entry.file_order));
  row.output = as_shown(layer.output, entry.file_order);
  row.operations = operation_count(layer);
  row.bytes = byte_count(layer);
  row.random_tensors = member.loaded.random_tensors;
  row.notes = member.loaded.notes;
  row.has_golden = !member.destinations.goldens.empty();
  return row;
}

LayerResult row_for(const std::vector<const Member*>& covered, const Layer& fused) {
  LayerResult row = row_for(*covered.back()->entry);
  row.bytes = byte_count(fused);
  row.counted_layers = std::max<int64_t>(std::ranges::count_if(covered, &Member::is_selected), 1);
  std::set<size_t> within;
  for (const Member* member : covered) {
    const LayerResult own = row_for(*member);
    auto producer = member->entry->producers.begin();
    for (size_t i = 0; i < own.inputs.size(); ++i) {
      if (member->operands[i].resident || !within.contains(*producer++))
        row.inputs.push_back(own.inputs[i]);
    }
    within.insert(member->place);
    row.fused.push_back(own.name);
    row.output = own.output;
    row.has_golden = own.has_golden;
    row.operations += own.operations;
    row.notes.insert(row.notes.end(), own.notes.begin(), own.notes.end());
    for (const std::string& key : own.random_tensors) {
      if (std::ranges::count(row.random_tensors, key) == 0) row.random_tensors.push_back(key);
    }
  }
  return row;
}

}  // namespace convrun

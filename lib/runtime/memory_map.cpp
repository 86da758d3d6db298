#include "runtime/memory_map.h"

#include <algorithm>

namespace convrun {
namespace {

// NVIDIA's driver loses data, and crashes, once the parts of a buffer overlap.
Arena arena_for(const std::vector<Block>& blocks, const DeviceInfo& device) {
  return device.nvidia_sm > 0 ? lay_out_whole(blocks)
                              : lay_out(blocks, device.buffer_alignment, device.max_buffer_bytes);
}

}  // namespace

MemoryMap map_memory(const Schedule& schedule, const std::vector<std::vector<int64_t>>& scratch,
                     const DeviceInfo& device) {
  MemoryMap map;
  std::vector<Block> blocks;
  for (const Storage& storage : schedule.storages) {
    if (storage.kind == Storage::Kind::transient) {
      blocks.push_back({storage.info.byte_size(), storage.first_step, storage.last_step});
    } else if (storage.kind != Storage::Kind::constant) {
      map.bytes += storage.info.byte_size();
    }
  }
  map.tensors = arena_for(blocks, device);
  blocks.clear();
  for (size_t step = 0; step < scratch.size(); ++step) {
    map.first_scratch.push_back(blocks.size());
    for (const int64_t bytes : scratch[step]) blocks.push_back({bytes, step, step});
  }
  map.scratch = arena_for(blocks, device);
  map.bytes += map.tensors.bytes() + map.scratch.bytes();
  return map;
}

int64_t scratch_allowance(const Graph& graph, const Schedule& schedule, const DeviceInfo& device) {
  int64_t largest = 0;
  int64_t sum = 0;
  for (ValueId id = 0; id < graph.value_count(); ++id) {
    if (!graph.value(id).constant.empty()) continue;
    largest = std::max(largest, graph.value(id).info.byte_size());
    sum += graph.value(id).info.byte_size();
  }
  // Each of a step's few buffers may start a little later than the last one ends.
  const int64_t taken = map_memory(schedule, {}, device).bytes + 4 * device.buffer_alignment;
  return std::max(std::max(6 * largest, sum / 2) - taken, largest);
}

}  // namespace convrun

#pragma once

// Where a schedule's storages and its plans' scratch lie on a device, before anything is allocated.

#include <vector>

#include "plan/device_info.h"
#include "runtime/arena.h"
#include "runtime/schedule.h"

namespace convrun {

// Inputs, constants and kept storages have buffers of their own, which others may hold on to.
struct MemoryMap {
  Arena tensors;                      // the transient storages, in order
  Arena scratch;                      // each step's buffers, in order
  std::vector<size_t> first_scratch;  // for each step
  int64_t bytes = 0;                  // all but the constants
};

// `scratch` has the sizes of each step's buffers, or is empty.
MemoryMap map_memory(const Schedule& schedule, const std::vector<std::vector<int64_t>>& scratch,
                     const DeviceInfo& device);

// What each step's scratch may take, for the graph to need at most six times its largest tensor, or
// half of all its tensors.
int64_t scratch_allowance(const Graph& graph, const Schedule& schedule, const DeviceInfo& device);

}  // namespace convrun

#pragma once

// The host's half of kernels/portable/map.cl and map_rows.cl.

#include <algorithm>
#include <vector>

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

inline constexpr int64_t kDefaultRepeats = 2;

// The buffers of a layer's inputs, and of its output and side outputs.
struct LayerBuffers {
  std::vector<BufferRef> inputs, outputs;
};
// Those that the plan is given.
LayerBuffers own_buffers(const Layer& layer);

// Released reports give add, sub, mul and div another kernel's name than the other maps.
inline bool has_arithmetic(const Map& map) {
  return std::ranges::any_of(map.steps,
                             [](const MapStep& step) { return step.as<Binary>() != nullptr; });
}

// Adds the launch of a map, which follows the views of its tensors. A work-item takes `repeats`
// vectors.
void add_map(Plan& plan, const Layer& layer, const LayerBuffers& buffers, const DeviceInfo& device,
             int64_t repeats = kDefaultRepeats);

}  // namespace convrun

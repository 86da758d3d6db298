#pragma once

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

inline constexpr int64_t kDefaultRepeats = 2;

// Adds the launch of an activation, requantize, quantize or dequantize layer, which writes the
// plan's output. A work-item takes `repeats` vectors.
void add_elementwise(Plan& plan, const MapStep& layer, const DeviceInfo& device, BufferRef input,
                     int64_t repeats = kDefaultRepeats);

}  // namespace convrun

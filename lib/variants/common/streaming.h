#pragma once

// Where a layer's tensors overflow the L2 cache together, they push each other out of it. If one of
// them fits, the other is marked to leave first.

#include "ops/layer.h"
#include "plan/device_info.h"

namespace convrun {

enum class Streamed { neither, input, output };

Streamed streamed_tensor(const Layer& layer, const DeviceInfo& device);

// Whether they must come from memory, for the most part.
bool overflows_cache(const Layer& layer);

}  // namespace convrun

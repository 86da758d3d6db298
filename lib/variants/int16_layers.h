#pragma once

// The host's half of kernels/portable/int16.cl.

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

// Copies and pads move int16 as they do any two bytes, and maps have their own steps.
bool needs_int16_kernel(const Layer& layer);

// Of dense tensors.
Plan plan_int16(const Layer& layer, const DeviceInfo& device);

}  // namespace convrun

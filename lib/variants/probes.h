#pragma once

// Plans that measure a device's limits. They use no input or output.

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

struct Probe {
  Plan plan;
  double amount = 0;  // of bytes or operations, in one run
};

// The device's fastest arithmetic that could compute a layer.
enum class Peak { float32, cpu_8bit, tensor_float32, tensor_tf32, tensor_float16, tensor_8bit };

Peak peak_for(const Layer& layer, const DeviceInfo& device);

Probe arithmetic_probe(Peak peak, const DeviceInfo& device);

// Counts the bytes read and those written.
Probe copy_probe(const DeviceInfo& device);

}  // namespace convrun

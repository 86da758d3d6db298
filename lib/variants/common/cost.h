#pragma once

// Turns a kernel's work into microseconds, so that different variants' estimates compare. OpenCL
// tells few of these rates, so they are typical of a device's type.

#include <cstdint>

#include "plan/device_info.h"

namespace convrun {

// The work-items that a GPU runs in step.
inline constexpr int64_t kWarpItems = 32;

// A count, for the arithmetic of an estimate.
constexpr double real(int64_t count) { return static_cast<double>(count); }

// Of clock cycles that each compute unit spends side by side.
double cycles_us(double cycles, const DeviceInfo& device);

// The same for a model of a GPU's unit of 128 lanes. A CPU's core takes those work-items in turn.
double gpu_cycles_us(double cycles, const DeviceInfo& device);

// Of bytes read from or written to the device's memory.
double traffic_us(double bytes, const DeviceInfo& device);

double launches_us(int64_t launches, const DeviceInfo& device);

// Of one launch that only moves so many bytes.
double moving_us(double bytes, const DeviceInfo& device);

}  // namespace convrun

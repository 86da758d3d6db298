#pragma once

// The one place that includes OpenCL.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <string_view>
#include <vector>

#include "plan/device_info.h"

namespace convrun {

// Throws a device Error unless `status` is CL_SUCCESS. `action` completes "failed to".
void check(cl_int status, std::string_view action);

// Of every platform, in the loader's order. Throws a device Error where there is none.
std::vector<cl::Device> opencl_devices();

DeviceInfo describe(const cl::Device& device);

// Throws a device Error for one that lacks what OpenCL's embedded profile may leave out.
void check_arithmetic(const cl::Device& device);

// Whether a launch that takes long may get the device reset.
bool may_have_watchdog(const cl::Device& device, const DeviceInfo& info);

}  // namespace convrun

#pragma once

// Mesa 22's llvmpipe silently ends a work-item's loops once they have made 65,535 turns together,
// and Mesa 25's does not. Only the driver knows which loops it has unrolled, so each output there
// is held against the reference.

#include "harness/expectation.h"
#include "opencl/device.h"

namespace convrun {

bool cuts_long_loops(const DeviceInfo& device);

// Throws a device Error that names the kernel, if what it wrote to `buffer` is not as expected.
void require_whole_loops(Device& device, std::string_view kernel, const Buffer& buffer,
                         const TensorInfo& output, const Expectation& expected);

}  // namespace convrun

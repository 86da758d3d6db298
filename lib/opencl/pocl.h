#pragma once

// What PoCL, the driver for CPUs, needs.

namespace convrun {

// Sets PoCL's variables, apart from those that the user has set. It reads them at the first OpenCL
// call.
void configure_pocl();

}  // namespace convrun

#pragma once

#include <string>

namespace convrun {

// NVIDIA's OpenCL driver targets sm_90, which lacks wgmma, but its program binary is PTX text.
// Kernels hide their sm_90a instructions behind "//90a " comments. This changes the target and
// uncovers them. The program that the text came from computes nothing, and must never run.
std::string retarget_to_sm_90a(const std::string& ptx);

}  // namespace convrun

#pragma once

#include <string>
#include <vector>

#include "harness/selftest/random_layers.h"
#include "opencl/device.h"

namespace convrun {

// How an output differs from the reference's. Empty if it matches.
std::string mismatch_of(const Trial& trial, const Tensor& output);

// Runs the plan over two differently poisoned outputs with guard bytes after them. Both results
// must be equal, match the reference, and leave the guards alone. Returns what went wrong, or
// nothing.
std::string fault_of(Device& device, const Plan& plan, const Trial& trial);

}  // namespace convrun

#pragma once

// The drivers' libraries, of which OpenCL's loader tells nothing.

#include <atomic>
#include <string>
#include <vector>

namespace convrun {

// From the first OpenCL call on. A signal handler may read it.
inline std::atomic<bool> drivers_are_loaded = false;

// For each that is installed and cannot be loaded, its name and why.
std::vector<std::string> drivers_that_fail();

// Drivers fail in many ways under a limit on memory, and name it in none. This does so first.
std::string driver_remedy(const std::string& usual);

}  // namespace convrun

#pragma once

// Checks kernel variants against the reference, on the user's own device.

#include <string>
#include <vector>

#include "harness/selftest/random_layers.h"
#include "opencl/device.h"
#include "variants/variant.h"

namespace convrun {

struct TrialFailure {
  std::string layer, tuning, problem;
  bool is_device_error = false;  // it failed to build or launch
};

struct VariantVerdict {
  std::string kernel;
  Objection skipped;
  int64_t trials = 0;
  double seconds = 0;
  std::vector<TrialFailure> failures;
  std::vector<std::string> warnings;
};

// The layers that a variant is checked on. They are the same in every run on a device.
std::vector<Trial> selftest_trials(const Variant& variant, const DeviceInfo& device);

VariantVerdict selftest(const Variant& variant, Device& device);

}  // namespace convrun

#pragma once

#include <map>
#include <optional>

#include "harness/result.h"
#include "opencl/device.h"
#include "variants/probes.h"

namespace convrun {

// A device's limits, each measured when it is first needed.
class Roofline {
 public:
  explicit Roofline(Device& device) : device_(device) {}

  // The peak rate of the layer's arithmetic, and the speed of a copy.
  Roof roof_for(const Layer& layer);

 private:
  double per_microsecond(const Probe& probe);

  Device& device_;
  std::optional<double> bytes_per_us_;
  std::map<Peak, double> operations_per_us_;
};

}  // namespace convrun

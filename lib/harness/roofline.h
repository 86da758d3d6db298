#pragma once

#include <map>
#include <optional>

#include "opencl/device.h"
#include "variants/probes.h"

namespace convrun {

// A device's limits, each measured when it is first needed.
class Roofline {
 public:
  explicit Roofline(Device& device) : device_(device) {}

  // The longer of the layer's arithmetic at the peak rate, and its bytes at the speed of a copy.
  double floor_us(const Layer& layer);

 private:
  double per_microsecond(const Probe& probe);

  Device& device_;
  std::optional<double> bytes_per_us_;
  std::map<Peak, double> operations_per_us_;
};

}  // namespace convrun

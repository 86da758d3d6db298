#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/kernel_choice.h"

namespace convrun {

// How plans are tried on a device.
struct Attempts {
  // Throws a device Error where the plan fails to build or launch.
  std::function<void(const Choice&, const Plan&)> run;
  // Of a plan that failed, as Device::exceeded_work_group_limit().
  std::function<std::optional<int64_t>(const Plan&)> exceeded_limit;
  std::function<void(const std::string&)> warn;
};

// A choice that fails gives way to its variant's best candidate within the limit of the kernel,
// where that was the trouble, and else to the next choice. The last one's error is thrown.
// `first_plan` is the first choice's, if that is made already.
void run_first_that_works(const Layer& layer, const DeviceInfo& device,
                          const std::vector<Choice>& choices, const Attempts& attempts,
                          std::optional<Plan> first_plan = std::nullopt);

}  // namespace convrun

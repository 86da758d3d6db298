#pragma once

// Decides which steps become links of chains. The host takes longer over a launch than a small
// layer takes the device, so a link can be the better choice though it is the slower kernel.

#include <optional>
#include <vector>

#include "runtime/kernel_choice.h"
#include "runtime/schedule.h"

namespace convrun {

// Estimates, in microseconds.
struct StepTimes {
  double alone = 0;
  std::optional<double> as_link;
};

// Those that make a pass quickest. Each run of links also takes `start_us`.
std::vector<bool> quickest_links(const std::vector<StepTimes>& steps, double start_us);

// `choices` has each step's, or none for a step with nothing to run. Those that should be links
// get that choice first. Returns their plans, by step.
std::vector<std::optional<Plan>> link_steps(const Schedule& schedule,
                                            std::vector<std::vector<Choice>>& choices,
                                            const DeviceInfo& device);

// Whether a layer with an expansion is quicker than its two convolutions, be they launches or
// links. `request` is as --kernel.
bool beats_its_parts(const Layer& layer, const DeviceInfo& device, const std::string& request);

}  // namespace convrun

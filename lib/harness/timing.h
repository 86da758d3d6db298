#pragma once

#include <functional>
#include <vector>

#include "harness/result.h"

namespace convrun {

// Does the work `count` times back to back, and returns the microseconds that took.
using Train = std::function<double(int64_t count)>;

// For `run`, after a first run of `first_us`. Short layers are repeated a few times, since a first
// run is slow; long ones are not run again.
Timing time_briefly(const Train& train, double first_us);

// For `bench`: a warm-up, then trains of runs for about `budget_ms`. Each train is one sample.
Timing time_thoroughly(const Train& train, double budget_ms);

}  // namespace convrun

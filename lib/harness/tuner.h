#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/expectation.h"
#include "opencl/device.h"
#include "runtime/kernel_choice.h"

namespace convrun {

// A layer on a device, with the output that it has to give.
struct TuningTask {
  const Layer& layer;
  DeviceInfo device;  // as it is planned for
  std::vector<Buffer> inputs;
  Expectation expected;
  double budget_seconds = 0;
  // Takes the candidates tried, and their number.
  std::function<void(int64_t, int64_t)> on_progress;
};

struct TuningOutcome {
  Choice winner;
  double winner_us = 0;
  double default_us = 0;  // 0 if it failed
  int64_t tried = 0;
  int64_t candidates = 0;
  std::vector<std::string> rejections;
};

// Times the candidates of the choices' variants, the most promising first, until the budget ends.
// The default is always tried. A candidate wins only if its output is right.
TuningOutcome tune_layer(Device& device, const TuningTask& task,
                         const std::vector<Choice>& choices);

}  // namespace convrun

#pragma once

#include <vector>

#include "opencl/api.h"

namespace convrun {

// A kernel with its arguments.
struct KernelCall {
  cl::Kernel kernel;
  int64_t work_groups = 1;
  int64_t work_group_size = 1;
  // The work-groups that one launch takes. Where this is 0, the first run finds how many end well
  // before a display's watchdog would reset the GPU.
  mutable int64_t slice = 0;
};

// Throws a device Error if its command has failed.
void check_event(const cl::Event& event, std::string_view action);

// Launches that run back to back.
class LaunchTrain {
 public:
  // Unless it `watches_all`, only the two ends get an event.
  LaunchTrain(const cl::CommandQueue& queue, bool watches_all)
      : queue_(queue), watches_all_(watches_all) {}

  void add(const KernelCall& call, bool is_last);
  // Returns the microseconds that the launches took on the device.
  double finish();

 private:
  void enqueue(const KernelCall& call, int64_t first, int64_t count, bool is_last);
  void add_in_growing_slices(const KernelCall& call);
  double drain();

  const cl::CommandQueue& queue_;
  bool watches_all_;
  std::vector<cl::Event> events_;
  double drained_us_ = 0;
};

}  // namespace convrun

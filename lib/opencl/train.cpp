#include "opencl/train.h"

#include <algorithm>

namespace convrun {
namespace {

// Watchdogs allow from half a second on.
constexpr double kSliceUs = 50'000;
constexpr int64_t kFirstSlice = 256;
constexpr double kMostGrowth = 16;

cl_ulong time_of(const cl::Event& event, cl_profiling_info moment) {
  cl_ulong nanoseconds = 0;
  check(event.getProfilingInfo(moment, &nanoseconds), "time a kernel");
  return nanoseconds;
}

}  // namespace

void check_event(const cl::Event& event, std::string_view action) {
  cl_int state = CL_COMPLETE;
  check(event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state), action);
  check(std::min(state, CL_COMPLETE), action);
}

void LaunchTrain::enqueue(const KernelCall& call, int64_t first, int64_t count, bool is_last) {
  const bool is_watched = watches_all_ || is_last || events_.empty();
  const int64_t size = call.work_group_size;
  check(queue_.enqueueNDRangeKernel(call.kernel,
                                    first == 0 ? cl::NullRange : cl::NDRange(first * size),
                                    cl::NDRange(count * size), cl::NDRange(size), nullptr,
                                    is_watched ? &events_.emplace_back() : nullptr),
        "launch a kernel");
}

void LaunchTrain::add(const KernelCall& call, bool is_last) {
  if (call.slice == 0 && call.work_groups > kFirstSlice) return add_in_growing_slices(call);
  if (call.slice == 0 || call.slice >= call.work_groups)
    return enqueue(call, 0, call.work_groups, is_last);
  for (int64_t first = 0; first < call.work_groups; first += call.slice) {
    enqueue(call, first, std::min(call.slice, call.work_groups - first), is_last);
    // A watchdog times all that a driver submits at once.
    check(queue_.flush(), "launch a kernel");
  }
}

void LaunchTrain::add_in_growing_slices(const KernelCall& call) {
  drain();
  int64_t slice = kFirstSlice;
  double spent_us = 0;
  for (int64_t done = 0; done < call.work_groups;) {
    const int64_t count = std::min(slice, call.work_groups - done);
    enqueue(call, done, count, true);
    done += count;
    spent_us += drain();
    const double fitting = static_cast<double>(done) * kSliceUs / std::max(spent_us, 1.0);
    slice = static_cast<int64_t>(
        std::clamp(fitting, double{kFirstSlice}, kMostGrowth * static_cast<double>(done)));
  }
  call.slice = slice;
}

double LaunchTrain::drain() {
  check(queue_.finish(), "run a kernel");
  if (events_.empty()) return 0;
  for (const cl::Event& event : events_) check_event(event, "run a kernel");
  const cl_ulong start = time_of(events_.front(), CL_PROFILING_COMMAND_START);
  const cl_ulong end = std::max(time_of(events_.back(), CL_PROFILING_COMMAND_END), start);
  events_.clear();
  const double us = static_cast<double>(end - start) / 1000;
  drained_us_ += us;
  return us;
}

double LaunchTrain::finish() {
  drain();
  return drained_us_;
}

}  // namespace convrun

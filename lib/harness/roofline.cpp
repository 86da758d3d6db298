#include "harness/roofline.h"

#include "harness/timing.h"

namespace convrun {

double Roofline::per_microsecond(const Probe& probe) {
  constexpr double kBudgetMs = 10;
  const std::vector<Executable> executables{device_.bind(probe.plan, {})};
  const Train train = [&](int64_t count) { return device_.run(executables, count); };
  return probe.amount / time_thoroughly(train, kBudgetMs).min;
}

Roof Roofline::roof_for(const Layer& layer) {
  if (!bytes_per_us_) bytes_per_us_ = per_microsecond(copy_probe(device_.info()));
  const Peak peak = peak_for(layer, device_.info());
  if (!operations_per_us_.contains(peak)) {
    const double rate = per_microsecond(arithmetic_probe(peak, device_.info()));
    operations_per_us_.emplace(peak, rate);
  }
  return {operations_per_us_[peak] / 1e3, *bytes_per_us_ / 1e3};
}

}  // namespace convrun

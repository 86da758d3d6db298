#include "harness/timing.h"

#include <algorithm>

#include "core/stopwatch.h"

namespace convrun {
namespace {

Timing summarize(std::vector<double> samples, int64_t runs) {
  std::sort(samples.begin(), samples.end());
  const size_t count = samples.size();
  return {runs, (samples[count / 2] + samples[(count - 1) / 2]) / 2, samples.front(),
          samples.back()};
}

struct Lap {
  double device_us;
  double charged_us;  // to the budget
};

// The host's clock ends a measurement on a driver that reports no times, such as Mesa 22.
Lap lap_of(const Train& train, int64_t length) {
  constexpr double kMostHostPerDevice = 10;
  const Stopwatch stopwatch;
  const double device_us = train(length);
  return {device_us,
          std::max({device_us, 1000 * stopwatch.milliseconds() / kMostHostPerDevice, 1.0})};
}

}  // namespace

Timing time_briefly(const Train& train, double first_us) {
  constexpr double kBudgetUs = 3000;
  constexpr size_t kMostRuns = 5;
  if (first_us > kBudgetUs) return summarize({first_us}, 1);
  std::vector<double> samples;
  for (double spent = 0; spent < kBudgetUs && samples.size() < kMostRuns; spent += samples.back()) {
    samples.push_back(train(1));
  }
  return summarize(samples, std::ssize(samples));
}

Timing time_thoroughly(const Train& train, double budget_ms) {
  // Long enough to hide a train's start, and short enough to leave many samples.
  constexpr double kTrainUs = 2000;
  constexpr double kLongestTrain = 200;
  constexpr size_t kFewestSamples = 5;
  const double budget_us = budget_ms * 1000;
  int64_t length = 1;
  for (double spent = 0; spent < budget_us / 4;) {
    const double took = lap_of(train, length).charged_us;
    spent += took;
    length = static_cast<int64_t>(
        std::clamp(kTrainUs * static_cast<double>(length) / took, 1.0, kLongestTrain));
  }
  std::vector<double> samples;
  for (double spent = 0; spent < budget_us || samples.size() < kFewestSamples;) {
    const Lap lap = lap_of(train, length);
    spent += lap.charged_us;
    samples.push_back(lap.device_us / static_cast<double>(length));
  }
  return summarize(samples, length * std::ssize(samples));
}

}  // namespace convrun

#include "harness/timing.h"

#include <algorithm>

namespace convrun {
namespace {

Timing summarize(std::vector<double> samples, int64_t runs) {
  std::sort(samples.begin(), samples.end());
  const size_t count = samples.size();
  return {runs, (samples[count / 2] + samples[(count - 1) / 2]) / 2, samples.front(),
          samples.back()};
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
    const double took = std::max(train(length), 1.0);
    spent += took;
    length = static_cast<int64_t>(
        std::clamp(kTrainUs * static_cast<double>(length) / took, 1.0, kLongestTrain));
  }
  std::vector<double> samples;
  for (double spent = 0; spent < budget_us || samples.size() < kFewestSamples;) {
    const double took = train(length);
    spent += std::max(took, 1.0);
    samples.push_back(took / static_cast<double>(length));
  }
  return summarize(samples, length * std::ssize(samples));
}

}  // namespace convrun

#include "runtime/fallback.h"

#include <utility>

#include "variants/adapter.h"

namespace convrun {
namespace {

void run_within_limits(const Layer& layer, DeviceInfo device, Choice choice,
                       const Attempts& attempts, std::optional<Plan> made) {
  while (true) {
    const Plan plan = made ? *std::exchange(made, std::nullopt)
                           : adapted_plan(*choice.variant, layer, device, choice.tuning);
    try {
      return attempts.run(choice, plan);
    } catch (const Error& error) {
      // Asked only after a failure: some drivers state a limit below what they launch.
      const std::optional<int64_t> limit = attempts.exceeded_limit(plan);
      if (error.fault() != Fault::device || !limit || *limit >= device.max_work_group) throw;
      device.max_work_group = *limit;
      const std::vector<Offer> smaller = adapted_offers(*choice.variant, layer, device);
      if (smaller.empty()) throw;
      choice.tuning = smaller.front().tuning;
      attempts.warn(formatted("{} is tried again with work-groups of at most {}, its limit here.",
                              choice.variant->name(), *limit));
    }
  }
}

}  // namespace

void run_first_that_works(const Layer& layer, const DeviceInfo& device,
                          const std::vector<Choice>& choices, const Attempts& attempts,
                          std::optional<Plan> first_plan) {
  for (const Choice& choice : choices) {
    try {
      return run_within_limits(layer, device, choice, attempts,
                               std::exchange(first_plan, std::nullopt));
    } catch (const Error& error) {
      if (error.fault() != Fault::device || &choice == &choices.back()) throw;
      attempts.warn(
          formatted("{} gives way to the next kernel: {}", choice.variant->name(), error.what()));
    }
  }
}

}  // namespace convrun

#include "support/variant_check.h"

#include "harness/selftest/plan_check.h"
#include "runtime/device_choice.h"
#include "support/catch.h"
#include "support/program.h"
#include "variants/adapter.h"

namespace convrun::test {

size_t chosen_device() { return find_device(list_devices(), environment("CONVRUN_DEVICE")); }

Device& device() {
  static Device instance(chosen_device());
  return instance;
}

const std::vector<const Variant*>& runnable_variants() {
  static const std::vector<const Variant*> variants = [] {
    std::vector<const Variant*> runnable;
    const std::string only = environment("CONVRUN_TEST_KERNEL");
    for (const Variant* variant : all_variants()) {
      if (const Objection objection = variant->cannot_run_on(device().info())) {
        WARN(formatted("skipped {} on {}: {}", variant->name(), device().info().name, *objection));
      } else if (only.empty() || only == variant->name()) {
        runnable.push_back(variant);
      }
    }
    return runnable;
  }();
  return variants;
}

bool old_mesa_lacks(std::string_view what) {
  if (!device().info().is_mesa_before(25)) return false;
  WARN("skipped on this release of Mesa: " << what);
  return true;
}

std::vector<Tuning> tunings_of(const std::vector<Offer>& offers) {
  std::vector<Tuning> tunings;
  tunings.reserve(offers.size());
  for (const Offer& offer : offers) tunings.push_back(offer.tuning);
  return tunings;
}

std::vector<Tuning> candidates_for(const Variant& variant, const Layer& layer) {
  if (adapted_objection(variant, layer)) return {};
  return tunings_of(adapted_offers(variant, layer, device().info()));
}

void check_plan(Device& runner, const Plan& plan, const Trial& trial) {
  INFO(trial.description);
  const std::string fault = fault_of(runner, plan, trial);
  INFO(fault);
  CHECK(fault.empty());
}

void check_variant(const Variant& variant, const Tuning& tuning, const Trial& trial) {
  INFO(formatted("{} ({})", variant.name(), to_string(tuning)));
  check_plan(device(), adapted_plan(variant, trial.layer, device().info(), tuning), trial);
}

void check_all_variants(const Trial& trial) {
  bool served = !environment("CONVRUN_TEST_KERNEL").empty();
  for (const Variant* variant : runnable_variants()) {
    const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
    if (tunings.empty()) continue;
    check_variant(*variant, tunings.front(), trial);
    served = true;
  }
  INFO(trial.description);
  CHECK(served);
}

}  // namespace convrun::test

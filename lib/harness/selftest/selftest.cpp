#include "harness/selftest/selftest.h"

#include <algorithm>
#include <utility>

#include "core/stopwatch.h"
#include "harness/selftest/fused_trials.h"
#include "harness/selftest/plan_check.h"
#include "harness/selftest/trials.h"
#include "runtime/fallback.h"
#include "variants/adapter.h"

namespace convrun {
namespace {

bool serves(const Variant& variant, const Layer& layer, const DeviceInfo& device) {
  return !adapted_objection(variant, layer) && !adapted_offers(variant, layer, device).empty();
}

// Its work-groups have a fixed shape, and a CPU takes long to compile it.
bool is_made_for_gpus(const Variant& variant, const Layer& layer, const DeviceInfo& cpu) {
  const Plan plan = variant.plan(layer, cpu, variant.offers(layer, cpu).front().tuning);
  return source_of(plan.launches.front().program).find("reqd_work_group_size") != std::string::npos;
}

// These mostly share the program of the layer that they come from, so they cost little.
std::vector<ConvolutionSpec> variations_of(const ConvolutionSpec& spec) {
  std::vector<ConvolutionSpec> specs(3, spec);
  specs[1].strides = {2, 2, 1};
  specs[1].activation = Function::relu6;
  specs[1].weight_zero_points = true;
  specs[2].channels_first = true;
  return specs;
}

// Every rounding convention, with many results on ties.
std::vector<ConvolutionSpec> epilogues_of(ConvolutionSpec spec) {
  std::vector<ConvolutionSpec> specs;
  spec.exact_ties = true;
  for (const Rounding rounding : kRoundings) {
    spec.rounding = rounding;
    specs.push_back(spec);
  }
  return specs;
}

void add_first_family(std::vector<Trial>& trials, const ConvolutionSpec& spec, bool is_brief,
                      bool is_glanced_at) {
  if (is_glanced_at) return trials.push_back(convolution_trial(spec));
  for (const ConvolutionSpec& varied : variations_of(spec))
    trials.push_back(convolution_trial(varied));
  if (spec.dtype == DType::int8) {
    for (const ConvolutionSpec& varied : epilogues_of(spec))
      trials.push_back(convolution_trial(varied));
  }
  if (!is_brief || spec.dtype == DType::int8)
    trials.push_back(fused_trial(spec, /*has_views=*/true));
}

void add_expansions(std::vector<Trial>& trials, DType dtype) {
  for (const ConvolutionSpec& spec : variations_of(
           {.dtype = dtype, .size = {9, 11}, .inputs = 40, .outputs = 40, .groups = 40})) {
    if (!spec.channels_first) trials.push_back(expansion_trial(spec, 24));
  }
}

void check(const Variant& variant, const Trial& trial, Device& device, VariantVerdict& verdict) {
  Choice tried{&variant, adapted_offers(variant, trial.layer, device.info()).front().tuning, {}};
  const auto fail = [&](const std::string& problem, bool is_device_error) {
    verdict.failures.push_back(
        {trial.description, to_string(tried.tuning), problem, is_device_error});
  };
  const Attempts attempts{[&](const Choice& choice, const Plan& plan) {
                            tried = choice;
                            const std::string fault = fault_of(device, plan, trial);
                            if (!fault.empty()) fail(fault, false);
                          },
                          [&](const Plan& plan) { return device.exceeded_work_group_limit(plan); },
                          [&](const std::string& warning) {
                            if (std::ranges::count(verdict.warnings, warning) == 0)
                              verdict.warnings.push_back(warning);
                          }};
  try {
    run_first_that_works(trial.layer, device.info(), {tried}, attempts);
  } catch (const Error& error) {
    fail(error.what(), true);
  }
  ++verdict.trials;
}

}  // namespace

std::vector<Trial> selftest_trials(const Variant& variant, const DeviceInfo& device) {
  // A CPU's compiler takes about a second for each program, so it gets one family of each type.
  const bool is_brief = device.type == DeviceType::cpu;
  std::vector<Trial> trials = trials_of_other_ops();
  for (const DType dtype : kKernelTypes) {
    bool is_first = true;
    for (const ConvolutionSpec& spec : convolution_families(dtype)) {
      const Layer layer = convolution_trial(spec).layer;
      if (!serves(variant, layer, device)) continue;
      if (std::exchange(is_first, false)) {
        add_first_family(trials, spec, is_brief,
                         is_brief && is_made_for_gpus(variant, layer, device));
      } else if (!is_brief) {
        trials.push_back(convolution_trial(spec));
      }
    }
    if (!is_brief)
      trials.push_back(convolution_trial(random_spec(dtype, static_cast<uint64_t>(dtype))));
    if (is_16bit_float(dtype)) add_expansions(trials, dtype);
  }
  if (!is_brief) trials.push_back(extreme_bytes_trial({.inputs = 208, .outputs = 16}, DType::int8));
  std::erase_if(trials, [&](const Trial& trial) { return !serves(variant, trial.layer, device); });
  return trials;
}

VariantVerdict selftest(const Variant& variant, Device& device) {
  const Stopwatch stopwatch;
  VariantVerdict verdict;
  verdict.kernel = variant.name();
  verdict.skipped = variant.cannot_run_on(device.info());
  if (verdict.skipped) return verdict;
  for (const Trial& trial : selftest_trials(variant, device.info()))
    check(variant, trial, device, verdict);
  if (verdict.trials == 0) verdict.skipped = "no tile of it fits the device";
  verdict.seconds = stopwatch.milliseconds() / 1000;
  return verdict;
}

}  // namespace convrun

#include "runtime/fallback.h"

#include "harness/selftest/plan_check.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

const Variant& variant_named(const char* name, const Layer& layer) {
  return *choose_kernels(layer, made_up_device(DeviceType::gpu), name).front().variant;
}

// A device on which kernels take work-groups of at most `limit`, whatever it states itself.
struct LimitedKernels {
  int64_t limit;
  std::vector<std::string> ran = {}, warnings = {};

  void run(const Layer& layer, const std::vector<Choice>& choices) {
    const auto exceeded = [&](const Plan& plan) -> std::optional<int64_t> {
      for (const Launch& launch : plan.launches) {
        if (launch.work_group_size > limit) return limit;
      }
      return std::nullopt;
    };
    const auto launch = [&](const Choice& choice, const Plan& plan) {
      if (exceeded(plan)) throw Error("the work-group is too large", "", Fault::device);
      ran.emplace_back(choice.variant->name());
    };
    run_first_that_works(layer, made_up_device(DeviceType::gpu), choices,
                         {launch, exceeded, [&](const auto& text) { warnings.push_back(text); }});
  }
};

Layer wide_layer() {
  return convolution_trial({.batch = 32, .size = {28, 28}, .inputs = 16, .outputs = 128}).layer;
}

Choice largest_tile(const Layer& layer) {
  const Variant& tiled = variant_named("portable_tiled", layer);
  const DeviceInfo gpu = made_up_device(DeviceType::gpu);
  for (const auto& [tuning, estimate] : tiled.offers(layer, gpu)) {
    if (tiled.plan(layer, gpu, tuning).launches.front().work_group_size > 64)
      return {&tiled, tuning, ""};
  }
  throw Error("no tile has more than 64 work-items");
}

}  // namespace

TEST_CASE("a kernel whose limit is below the device's gets a smaller candidate", "[harness]") {
  const Layer layer = wide_layer();
  LimitedKernels kernels{64};
  kernels.run(layer, {largest_tile(layer)});
  CHECK(join(kernels.ran) == "portable_tiled");
  CHECK(join(kernels.warnings) == Containing{"work-groups of at most 64"});
}

TEST_CASE("a variant without a candidate so small gives way, unless it is alone", "[harness]") {
  const Layer layer = wide_layer();
  const Choice direct =
      choose_kernels(layer, made_up_device(DeviceType::gpu), "portable_direct").front();
  LimitedKernels kernels{4};
  kernels.run(layer, {largest_tile(layer), direct});
  CHECK(join(kernels.ran) == "portable_direct");
  CHECK(kernels.warnings.at(0) == Containing{"portable_tiled gives way"});
  CHECK(error_of([&] { kernels.run(layer, {largest_tile(layer)}); }) == Containing{"too large"});
}

TEST_CASE("a variant that fails to build or launch gives way to the next", "[variants][fallback]") {
  const Trial trial = convolution_trial({.outputs = 16});
  const Choice direct = choose_kernels(trial.layer, device().info(), "portable_direct").front();
  const bool fails_to_build = GENERATE(true, false);
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
  const auto run = [&](const Choice& choice, Plan plan) {
    if (choice.reason == "broken" && fails_to_build) plan.launches[0].program.define("LANES", 5);
    if (choice.reason == "broken") plan.launches[0].work_group_size = 1 << 20;
    faults.push_back(fault_of(device(), plan, trial));
  };
  run_first_that_works(
      trial.layer, device().info(), {{direct.variant, direct.tuning, "broken"}, direct},
      {run, [](const Plan& plan) { return device().exceeded_work_group_limit(plan); },
       [&](const std::string& text) { warnings.push_back(text); }});
  CHECK(faults == std::vector<std::string>{""});
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0] == Containing{"portable_direct gives way to the next kernel"});
  CHECK(warnings[0] == Containing{fails_to_build ? "could not build" : "failed to launch"});
}

TEST_CASE("a device tells the limit of a kernel that it cannot launch", "[variants][fallback]") {
  const Layer layer = convolution_trial({.outputs = 16}).layer;
  const Choice direct = choose_kernels(layer, device().info(), "portable_direct").front();
  Plan plan = direct.variant->plan(layer, device().info(), direct.tuning);
  device().compile(plan);
  CHECK_FALSE(device().exceeded_work_group_limit(plan));
  plan.launches[0].work_group_size = 1 << 20;
  const int64_t limit = device().exceeded_work_group_limit(plan).value_or(0);
  CHECK(limit >= 1);
  CHECK(limit <= device().info().max_work_group);
}

}  // namespace convrun::test

#include "harness/selftest/selftest.h"

#include <nlohmann/json.hpp>

#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/faulty_variant.h"
#include "support/made_up.h"
#include "support/program.h"
#include "support/shorthand.h"
#include "support/variant_check.h"
#include "variants/adapter.h"

namespace convrun::test {

TEST_CASE("selftest has layers for every variant, within each device's limits", "[selftest]") {
  std::map<std::string_view, int64_t> trials;
  for (const DeviceInfo& device : {made_up_device(DeviceType::gpu, 90),
                                   small_device(DeviceType::gpu), small_device(DeviceType::cpu)}) {
    for (const Variant* variant : all_variants()) {
      if (variant->cannot_run_on(device)) continue;
      CAPTURE(variant->name(), device.max_work_group);
      const std::vector<Trial> own = selftest_trials(*variant, device);
      CHECK_FALSE(own.empty());
      trials[variant->name()] += std::ssize(own);
      for (const Trial& trial : own) {
        const Tuning tuning = adapted_offers(*variant, trial.layer, device).front().tuning;
        for (const Launch& launch : adapted_plan(*variant, trial.layer, device, tuning).launches)
          CHECK(launch.work_group_size <= device.max_work_group);
      }
    }
  }
  CHECK(trials.size() == all_variants().size());
}

TEST_CASE("selftest tells wrong outputs from a kernel that cannot run", "[variants][selftest]") {
  const VariantVerdict wrong =
      selftest(Faulty([](Launch& launch) { launch.work_groups = 1; }), device());
  REQUIRE_FALSE(wrong.failures.empty());
  CHECK(wrong.failures[0].problem == Containing{"outputs are wrong"});
  CHECK(wrong.failures[0].problem == Containing{"two runs differ"});
  CHECK_FALSE(wrong.failures[0].is_device_error);

  const VariantVerdict absent =
      selftest(Faulty([](Launch& launch) { launch.kernel = "absent"; }), device());
  REQUIRE(absent.trials > 0);
  REQUIRE(std::ssize(absent.failures) == absent.trials);
  CHECK(absent.failures[0].is_device_error);
}

TEST_CASE("selftest reports the device and each kernel", "[program][selftest]") {
  const Scratch scratch;
  const std::string command = "convrun selftest --device cpu --kernel cpu_depthwise";
  const Outcome text = scratch.shell(command);
  CHECK(text.status == 0);
  CHECK(text.out == Containing{"driver  "});
  CHECK(text.out == Containing{"1 kernel: 1 ok, 0 failed, 0 skipped"});

  const nlohmann::json report = nlohmann::json::parse(scratch.shell(command + " --json").out);
  CHECK(report.at("device").at("type") == "cpu");
  REQUIRE(report.at("kernels").size() == 1);
  CHECK(report["kernels"][0].at("status") == "ok");
  CHECK(report["kernels"][0].at("layers") > 0);
}

TEST_CASE("selftest never passes by checking nothing", "[program][selftest]") {
  const Scratch scratch;
  for (const auto& [options, message] : {std::pair{"--device reference", "has no kernels"},
                                         {"--device cpu --kernel nvidia_mma", "needs an NVIDIA"},
                                         {"--kernel cpu_depthwize", "cpu_depthwise"}}) {
    const Outcome outcome = scratch.shell(formatted("convrun selftest {}", options));
    CHECK(outcome.status == 2);
    CHECK(outcome.err == Containing{message});
  }
  CHECK(scratch.shell("convrun selftest --device 'no such device'").status == 3);
}

}  // namespace convrun::test

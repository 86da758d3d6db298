#include "support/variant_check.h"

#include <algorithm>
#include <cstdlib>

#include "compare/comparison.h"
#include "engine/device_choice.h"
#include "reference/reference.h"
#include "support/catch.h"

namespace convrun::test {
namespace {

constexpr size_t kGuardBytes = 4096;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Tensor run_poisoned(const Plan& plan, const Trial& trial, std::byte poison) {
  std::vector<Buffer> inputs;
  for (const Tensor& input : trial.inputs) {
    Bytes bytes = bytes_of(input.bytes());
    bytes.resize(bytes.size() + kGuardBytes, poison);
    inputs.push_back(device().upload(bytes));
  }
  const TensorInfo& info = trial.layer.output;
  Bytes bytes(info.byte_size() + kGuardBytes, poison);
  const Buffer output = device().upload(bytes);
  const std::vector<Executable> executables{device().bind(plan, inputs, output)};
  device().run(executables, 2);
  device().download(output, bytes);
  CHECK(std::count(bytes.begin() + info.byte_size(), bytes.end(), poison) == kGuardBytes);
  bytes.resize(info.byte_size());
  return {info.dtype, info.shape, bytes};
}

}  // namespace

Device& device() {
  static Device instance(find_device(list_devices(), environment("CONVRUN_DEVICE")));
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

std::vector<Tuning> candidates_for(const Variant& variant, const Layer& layer) {
  if (variant.cannot_serve(layer)) return {};
  return variant.candidates(layer, device().info());
}

void check_variant(const Variant& variant, const Tuning& tuning, const Trial& trial) {
  INFO(formatted("{} ({}): {}", variant.name(), to_string(tuning), trial.description));
  const Layer& layer = trial.layer;
  const Plan plan = variant.plan(layer, device().info(), tuning);
  // 0xFF makes a float NaN.
  const Tensor first = run_poisoned(plan, trial, std::byte{0xFF});
  const Tensor second = run_poisoned(plan, trial, std::byte{0x11});
  const bool repeats = bytes_of(first.bytes()) == bytes_of(second.bytes());
  CHECK(repeats);

  const Tensor expected = run_reference(layer, trial.inputs);
  const Comparison comparison =
      compare(first, expected, tolerance_for({}, first.dtype(), expected, math_of(layer)));
  std::string worst;
  for (const Difference& difference : comparison.worst) {
    worst += formatted("{}: {} for {}; ", to_string(difference.coordinates), difference.actual,
                       difference.expected);
  }
  INFO(worst);
  CHECK(comparison.differing == 0);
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

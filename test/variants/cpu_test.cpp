// The CPU's kernels, planned as for other CPUs than the one that runs them.

#include <algorithm>

#include "harness/selftest/fused_trials.h"
#include "harness/selftest/trials.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/variant_check.h"
#include "variants/common/register_tile.h"
#include "variants/cpu/terms.h"

namespace convrun::test {
namespace {

bool runs_cpu_convolution() {
  return std::ranges::count(runnable_variants(), "cpu_convolution", &Variant::name) > 0;
}

// The default plan for `cpu`, once it has given the right result on the tests' device.
Plan checked_cpu_plan(const Trial& trial, const DeviceInfo& cpu) {
  const Choice choice = choose_kernels(trial.layer, cpu, "cpu_convolution").front();
  Plan plan = choice.variant->plan(trial.layer, cpu, choice.tuning);
  INFO(to_string(choice.tuning));
  check_plan(device(), plan, trial);
  return plan;
}

}  // namespace

TEST_CASE("a CPU short of memory takes slabs of the input, and narrow weights", "[variants][cpu]") {
  if (!runs_cpu_convolution()) return;
  DeviceInfo cramped = device().info();
  cramped.max_buffer_bytes = 64;
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::uint8, DType::int8);
  const auto stagings = [](const Plan& plan) {
    return std::ranges::count(plan.launches, "stage_input", &Launch::kernel);
  };
  int64_t most_slabs = 0;
  for (uint64_t seed = 0; seed < 24; ++seed) {
    ConvolutionSpec spec = random_spec(dtype, seed);
    spec.batch = 5;  // more than a slab of two windows can hold
    most_slabs = std::max(most_slabs, stagings(checked_cpu_plan(convolution_trial(spec), cramped)));
  }
  CHECK(most_slabs >= 3);
}

TEST_CASE("each of a CPU's ways to multiply bytes is exact", "[variants][cpu]") {
  if (!runs_cpu_convolution()) return;
  DeviceInfo cpu = device().info();
  cpu.x86_dots = GENERATE(X86Dots::none, X86Dots::avx2, X86Dots::avx512_vnni);
  if (cpu.x86_dots > device().info().x86_dots) {
    WARN("skipped dot products that the device lacks");
    return;
  }
  if (cpu.x86_dots != X86Dots::avx512_vnni) cpu.float_lanes = 8;
  // Runs end within a term, blocks have each number of vectors, and strips end in few pixels.
  for (const int64_t inputs : {1, 3, 6, 20}) {
    for (const int64_t outputs : {9, 24, 40, 65}) {
      checked_cpu_plan(convolution_trial({.dtype = DType::int8,
                                          .size = {5, inputs + 4},
                                          .inputs = 2 * inputs,
                                          .outputs = 2 * outputs,
                                          .groups = 2}),
                       cpu);
    }
  }
  const ConvolutionSpec in_place{
      .dtype = DType::int8, .kernel = {1, 1}, .inputs = 24, .outputs = 40};
  checked_cpu_plan(fused_trial(in_place, /*has_views=*/true), cpu);
  for (const DType weights : {DType::uint8, DType::int8})
    checked_cpu_plan(extreme_bytes_trial({.inputs = 259, .outputs = 16}, weights), cpu);
}

TEST_CASE("a CPU reads a deep input in place, whatever its padding", "[variants][cpu]") {
  if (!runs_cpu_convolution()) return;
  const bool has_vnni = device().info().x86_dots == X86Dots::avx512_vnni;
  int64_t in_place = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    ConvolutionSpec spec =
        random_spec(has_vnni && seed % 2 == 1 ? DType::int8 : DType::float32, seed);
    spec.inputs = 32 * spec.groups;
    const Plan plan = checked_cpu_plan(convolution_trial(spec), device().info());
    in_place += std::ranges::count(plan.launches, "stage_input", &Launch::kernel) == 0 ? 1 : 0;
  }
  CHECK(in_place >= 30);
  checked_cpu_plan(fused_trial({.inputs = 32, .outputs = 24}, /*has_views=*/true), device().info());
}

TEST_CASE("vectors that fill no register multiply bytes without assembly", "[variants][cpu]") {
  if (!runs_cpu_convolution()) return;
  DeviceInfo cpu = device().info();
  cpu.x86_dots = GENERATE(X86Dots::avx2, X86Dots::avx512_vnni);
  const Trial trial = convolution_trial({.dtype = DType::int8, .inputs = 7, .outputs = 9});
  const Variant& variant = *choose_kernels(trial.layer, cpu, "cpu_convolution").front().variant;
  check_plan(device(), variant.plan(trial.layer, cpu, register_tile(4, 1, 4)), trial);
}

TEST_CASE("a depthwise tile's spare pixels read nothing, however long the stride",
          "[variants][cpu]") {
  const Trial trial = convolution_trial(
      {.inputs = 32, .outputs = 32, .groups = 32, .strides = {1, kMaxExtent, 1}, .padding = {}});
  for (const Variant* variant : runnable_variants()) {
    if (variant->name() == "cpu_depthwise")
      check_variant(*variant, candidates_for(*variant, trial.layer).front(), trial);
  }
}

TEST_CASE("a CPU takes its widest exact products, and leaves depthwise layers to their kernel",
          "[runtime][cpu]") {
  DeviceInfo cpu = made_up_device(DeviceType::cpu);
  cpu.float_lanes = 16;
  ConvolutionSpec spec{.dtype = DType::int8, .size = {28, 28}, .inputs = 64, .outputs = 64};
  const Layer dense = convolution_trial(spec).layer;
  CHECK(terms_for(dense, cpu) == Terms::one_float);
  cpu.x86_dots = X86Dots::avx2;
  CHECK(terms_for(dense, cpu) == Terms::two_shorts);
  cpu.x86_dots = X86Dots::avx512_vnni;
  CHECK(terms_for(dense, cpu) == Terms::four_bytes);
  CHECK(choose_kernels(dense, cpu, "").front().tuning.at("lanes") == 16);

  spec.weight_zero_points = true;
  CHECK(terms_for(convolution_trial(spec).layer, cpu) == Terms::two_shorts);
  spec = {.dtype = DType::int8, .size = {28, 28}, .inputs = 64, .outputs = 64, .groups = 64};
  CHECK(choose_kernels(convolution_trial(spec).layer, cpu, "").front().variant->name() ==
        "cpu_depthwise");
}

}  // namespace convrun::test

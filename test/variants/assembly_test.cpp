// NVIDIA's kernels without a GPU: clang and libclc stand in for the driver's front end, and ptxas
// is the driver's own back end. ctest names the tools in the environment.

#include <regex>
#include <set>

#include "harness/selftest/fused_trials.h"
#include "harness/selftest/trials.h"
#include "plan/sm_90a.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/hopper.h"
#include "support/made_up.h"
#include "support/program.h"
#include "support/shorthand.h"
#include "support/variant_check.h"
#include "variants/probes.h"
#include "variants/variant.h"

namespace convrun::test {
namespace {

void check_assembles(const Program& program, int sm) {
  const Scratch scratch;
  scratch.write("program.cl", source_of(program));
  const Outcome compiled = scratch.shell(
      R"("$CLANG" -x cl -O3 -w -target nvptx64-nvidia-nvcl -march=sm_80 -cl-no-stdinc )"
      R"(-include opencl-c.h -Xclang -mlink-builtin-bitcode -Xclang "$LIBCLC" -S program.cl -o -)");
  INFO(program.file << ": " << compiled.err);
  REQUIRE(compiled.status == 0);

  // Older releases of clang know neither sm_90 nor its version of PTX.
  std::string ptx = std::regex_replace(compiled.out, std::regex(R"(\.version .*\n\.target .*)"),
                                       formatted(".version 8.3\n.target sm_{}", sm));
  if (program.needs_sm_90a) ptx = retarget_to_sm_90a(ptx);
  scratch.write("program.ptx", ptx);
  const Outcome assembled =
      scratch.shell(formatted(R"("$PTXAS" -v -arch=sm_{}{} program.ptx -o program.cubin 2>&1)", sm,
                              program.needs_sm_90a ? "a" : ""));
  INFO(assembled.out);
  CHECK(assembled.status == 0);
  CHECK(occurrences(assembled.out, "spill stores") > 0);
  CHECK(occurrences(assembled.out, "spill stores") ==
        occurrences(assembled.out, " 0 bytes spill stores"));
  // These say that the tensor cores' instructions were made to wait for each other.
  CHECK(occurrences(assembled.out, "(C75") == 0);
}

void add_programs(const Plan& plan, std::set<Program>& programs) {
  for (const Launch& launch : plan.setup) programs.insert(launch.program);
  for (const Launch& launch : plan.launches) programs.insert(launch.program);
}

// The first family that it serves, at a size that gets the tiles of real layers.
std::optional<Plan> plan_for_large_layer(const Variant& variant, DType dtype,
                                         const DeviceInfo& gpu) {
  std::vector<Layer> layers;
  for (ConvolutionSpec spec : convolution_families(dtype)) {
    spec.batch = 16;
    spec.size = {56, 56};
    if (spec.outputs == 48) spec.inputs = spec.outputs = 128;
    layers.push_back(convolution_trial(spec).layer);
  }
  if (is_16bit_float(dtype)) {
    layers.push_back(expansion_trial({.dtype = dtype,
                                      .batch = 16,
                                      .size = {56, 56},
                                      .inputs = 144,
                                      .outputs = 144,
                                      .groups = 144,
                                      .activation = Function::relu6},
                                     24)
                         .layer);
  }
  for (const Layer& layer : layers) {
    if (variant.cannot_serve(layer)) continue;
    const std::vector<Tuning> tunings = tunings_of(variant.offers(layer, gpu));
    if (!tunings.empty()) return variant.plan(layer, gpu, tunings.front());
  }
  return std::nullopt;
}

}  // namespace

TEST_CASE("NVIDIA's kernels assemble without spills or stalls", "[.assembly]") {
  REQUIRE(std::getenv("PTXAS") != nullptr);
  const int sm = GENERATE(80, 90);
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, sm);
  std::set<Program> programs;
  add_programs(copy_probe(gpu).plan, programs);
  for (const DType dtype : {DType::float32, DType::float16, DType::int8}) {
    for (const Math math : {Math::strict, Math::tf32}) {
      if (math == Math::tf32 && dtype != DType::float32) continue;
      const Layer layer = convolution_trial({.dtype = dtype, .math = math}).layer;
      add_programs(arithmetic_probe(peak_for(layer, gpu), gpu).plan, programs);
    }
  }
  for (const Variant* variant : all_variants()) {
    if (variant->is_portable() || variant->cannot_run_on(gpu)) continue;
    for (const DType dtype : {DType::float16, DType::bfloat16, DType::int8}) {
      if (std::ranges::count(variant->types(), dtype) == 0) continue;
      const std::optional<Plan> plan = plan_for_large_layer(*variant, dtype, gpu);
      CAPTURE(variant->name(), name_of(dtype));
      CHECK(plan.has_value());
      add_programs(plan.value_or(Plan()), programs);
    }
  }
  for (const Program& program : programs) check_assembles(program, sm);
}

TEST_CASE("wgmma's other feeds and stores assemble without spills or stalls", "[.assembly]") {
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, 90);
  for (ConvolutionSpec spec : std::vector<ConvolutionSpec>{
           {.dtype = DType::float32, .inputs = 64, .outputs = 128},
           {.dtype = DType::float32, .kernel = {5, 5}, .inputs = 3, .outputs = 64},
           {.dtype = DType::float16,
           .inputs = 64,
           .outputs = 64,
           .groups = 8,
           .channels_first = true},
           {.dtype = DType::int8, .kernel = {1, 1}, .inputs = 116, .outputs = 116},
           {.dtype = DType::int8, .kernel = {1, 1}, .inputs = 256, .outputs = 256}}) {
    spec.batch = 4;
    spec.size = {56, 56};
    const Layer layer = with_residual(convolution_trial(spec).layer);
    const Choice choice = choose_kernels(layer, gpu, "").front();
    const Plan plan = choice.variant->plan(layer, gpu, choice.tuning);
    REQUIRE(plan.launches.size() == 1);
    REQUIRE(plan.launches[0].kernel == "convolve_wgmma");
    check_assembles(plan.launches[0].program, 90);
  }
}

TEST_CASE("prologues assemble without spills or stalls", "[.assembly]") {
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, 90);
  const Prologue form = GENERATE(PROLOGUE_GATE, PROLOGUE_AFFINE_RELU, PROLOGUE_PICK);
  const ConvolutionSpec spec{.dtype = GENERATE(DType::float16, DType::bfloat16),
                             .batch = 32,
                             .size = {14, 14},
                             .kernel = {1, 1},
                             .inputs = 480,
                             .outputs = 112};
  const Layer layer = with_prologue(convolution_trial(spec), form).layer;
  int takers = 0;
  for (const Choice& choice : choose_kernels(layer, gpu, "")) {
    if (!choice.variant->takes_prologue(layer)) continue;
    ++takers;
    check_assembles(choice.variant->plan(layer, gpu, choice.tuning).launches.at(0).program, 90);
  }
  CHECK(takers == (form == PROLOGUE_PICK || spec.dtype == DType::bfloat16 ? 1 : 2));
}

}  // namespace convrun::test

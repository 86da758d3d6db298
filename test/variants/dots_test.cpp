// A device's integer dot product is used where it has one.

#include "harness/selftest/trials.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/variant_check.h"

namespace convrun::test {

TEST_CASE("portable kernels take the dot product that a device has", "[variants][edges]") {
  const std::string kernel =
      GENERATE("portable_tiled", "portable_direct", "portable_depthwise_lines");
  ConvolutionSpec spec{
      .dtype = DType::int8, .batch = 8, .size = {56, 56}, .inputs = 64, .outputs = 64};
  if (kernel == "portable_depthwise_lines") {
    spec.groups = 64;
    spec.kernel = {13, 13};
  }
  const Layer layer = convolution_trial(spec).layer;
  const auto defines = [&](const char* name, const char* extensions, int nvidia_sm) {
    DeviceInfo gpu = made_up_device(DeviceType::gpu, nvidia_sm);
    gpu.extensions = extensions;
    const Choice choice = choose_kernels(layer, gpu, kernel).front();
    const Plan plan = choice.variant->plan(layer, gpu, choice.tuning);
    const Program& program = plan.launches.at(0).program;
    return program.defines.at("DOTS") == "1" && program.defines.contains(name);
  };
  CAPTURE(kernel);
  CHECK(defines("DOT_KHR", "cl_khr_fp16 cl_khr_integer_dot_product", 0));
  CHECK(defines("DOT_ARM", "cl_arm_integer_dot_product_int8", 0));
  CHECK(defines("DOT_PTX", "", 75));
}

TEST_CASE("portable_direct sums words of bytes, in padding and in passes", "[variants][edges]") {
  for (const Variant* variant : runnable_variants()) {
    if (variant->name() != "portable_direct") continue;
    for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
             {.dtype = DType::int8, .size = {5, 7}, .inputs = 24, .outputs = 10, .groups = 2},
             {.dtype = DType::int8,
             .kind = ConvolutionKind::transposed,
             .size = {3, 4},
             .inputs = 8,
             .outputs = 9,
             .strides = {2, 2, 1}}}) {
      check_variant(*variant, {{"pixels", 4}, {"channels", 8}, {"lanes", 4}, {"dots", 1}},
                    convolution_trial(spec));
    }
  }
}

}  // namespace convrun::test

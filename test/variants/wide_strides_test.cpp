// A transposed layer whose strides leave most outputs without a tap.

#include "harness/selftest/trials.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/variant_check.h"
#include "variants/adapter.h"

namespace convrun::test {

TEST_CASE("launches follow the taps, and not the product of the strides", "[variants][shapes]") {
  const Trial trial = json_trial(R"({"op": "transpose_conv2d", "strides": 256,
      "input": {"shape": [1,2,2,4]}, "weights": {"shape": [4,3,3,4]}})");
  for (const DeviceInfo& planned :
       {made_up_device(DeviceType::cpu), made_up_device(DeviceType::gpu),
        made_up_device(DeviceType::gpu, 90)}) {
    for (const Choice& choice : choose_kernels(trial.layer, planned, "")) {
      CAPTURE(choice.variant->name());
      CHECK(adapted_plan(*choice.variant, trial.layer, planned, choice.tuning).launches.size() <=
            2 * (1 + 3 * 3));
    }
  }
  check_all_variants(trial);
}

TEST_CASE("outputs that no tap reaches hold the bias", "[variants][shapes]") {
  for (ConvolutionSpec spec :
       std::vector<ConvolutionSpec>{{.dtype = DType::int8, .size = {3, 4}, .strides = {7, 5, 1}},
                                    {.dtype = DType::float16,
                                    .size = {2, 3},
                                    .inputs = 16,
                                    .outputs = 16,
                                    .groups = 16,
                                    .strides = {2, 11, 1}}}) {
    spec.kind = ConvolutionKind::transposed;
    check_all_variants(convolution_trial(spec));
  }
}

}  // namespace convrun::test

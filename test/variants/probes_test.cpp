#include "harness/roofline.h"
#include "harness/selftest/fused_trials.h"
#include "harness/selftest/random_layers.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/variant_check.h"

namespace convrun::test {

TEST_CASE("the probes of a device's limits run in every type", "[variants][probes]") {
  Roofline roofline(device());
  for (const DType dtype : {DType::float32, DType::float16, DType::int8}) {
    const Roof roof =
        roofline.roof_for(convolution_trial({.dtype = dtype, .inputs = 64, .outputs = 64}).layer);
    CHECK(roof.gflops > 0);
    CHECK(roof.gbytes_per_second > 0);
  }
}

TEST_CASE("a depthwise layer has the tensor cores' peak only behind an expansion", "[probes]") {
  const DeviceInfo hopper = made_up_device(DeviceType::gpu, 90);
  const ConvolutionSpec spec{.dtype = DType::float16, .inputs = 48, .outputs = 48, .groups = 48};
  CHECK(peak_for(convolution_trial(spec).layer, hopper) == Peak::float32);
  CHECK(peak_for(expansion_trial(spec, 16).layer, hopper) == Peak::tensor_float16);
}

}  // namespace convrun::test

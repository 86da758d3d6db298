#include "harness/roofline.h"
#include "harness/selftest/random_layers.h"
#include "support/catch.h"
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

}  // namespace convrun::test

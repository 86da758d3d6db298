// bfloat16 shares float16's kernels, so these reach each place where the two differ.

#include <bit>

#include "harness/selftest/fused_trials.h"
#include "harness/selftest/trials.h"
#include "support/catch.h"
#include "support/hopper.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("bfloat16 is rounded once, with ties to even", "[core][bfloat16]") {
  int64_t wrong = 0;
  for (uint16_t bits = 0; bits < 0x7F80; ++bits) {
    const double value = bfloat16_to_float(bits);
    const double tie = std::bit_cast<float>(uint32_t{bits} << 16U | 0x8000U);
    const bool is_right = bfloat16_from_double(-value) == (bits | 0x8000U) &&
                          bfloat16_from_double(tie) == bits + bits % 2 &&
                          bfloat16_from_double(std::nextafter(tie, 0)) == bits &&
                          bfloat16_from_double(std::nextafter(tie, HUGE_VAL)) == bits + 1;
    wrong += is_right ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(bfloat16_from_double(1e300) == 0x7F80);
  CHECK(std::isnan(bfloat16_to_float(bfloat16_from_double(NAN))));
}

TEST_CASE("bfloat16 is summed in float32, and saved as two void bytes", "[program][bfloat16]") {
  const Scratch scratch;
  // In bfloat16, 256 + 1 is 256. float16 cannot hold 2^100.
  scratch.write("layer.json", R"({"op": "fully_connected", "weights": {"values": [[1, 1, 1, 1]]},
      "input": {"values": [[256, 1, 1, 2], [1.2676506002282294e30, 0, 0, 0]], "dtype": "bfloat16"}})");
  REQUIRE(scratch.shell("convrun run layer.json -o y.npy").status == 0);
  const std::string file = scratch.shell("cat y.npy").out;
  CHECK(file == Containing{"'descr': '<V2'"});
  CHECK(file.ends_with("\x82\x43\x80\x71"));
  CHECK(scratch.shell("convrun run layer.json --expect y.npy --atol 0").status == 0);
}

TEST_CASE("a device rounds to bfloat16 as the host does", "[variants][bfloat16]") {
  std::vector<uint32_t> words;
  for (uint32_t high = 0; high < 65536; ++high) {
    for (const uint32_t low : {1U, 0x7FFFU, 0x8000U, 0xFFFFU}) words.push_back(high << 16U | low);
  }
  const Tensor floats(DType::float32, {std::ssize(words)}, bytes_of<uint32_t>(words));
  const Scratch scratch;
  scratch.write("x.npy", floats);
  scratch.write("y.npy", floats.converted(DType::bfloat16));
  scratch.write("cast.json",
                R"({"op": "cast", "input": {"file": "x.npy"}, "output": {"dtype": "bfloat16"}})");
  CHECK(scratch.shell("convrun run cast.json --expect y.npy --atol 0").status == 0);
}

TEST_CASE("every variant convolves bfloat16", "[variants][bfloat16]") {
  const bool is_brief = device().info().type == DeviceType::cpu;
  for (const ConvolutionSpec& spec : convolution_families(DType::bfloat16)) {
    if (is_brief && spec.groups == 1 && spec.outputs < 48) continue;
    check_all_variants(fused_trial(spec, /*has_views=*/true));
    if (!is_brief) check_all_variants(convolution_trial(spec));
  }
  for (uint64_t seed = 0; !is_brief && seed < 8; ++seed)
    check_all_variants(convolution_trial(random_spec(DType::bfloat16, seed)));
}

TEST_CASE("wgmma's other feeds and stores take bfloat16", "[variants][hopper][bfloat16]") {
  if (wgmma_variants().empty()) return;
  for (ConvolutionSpec spec : std::vector<ConvolutionSpec>{
           {.batch = 9, .size = {28, 28}, .inputs = 24, .outputs = 100, .channels_first = true},
           {.batch = 9, .size = {28, 28}, .kernel = {1, 1}, .inputs = 58, .outputs = 58},
           {.batch = 4, .size = {14, 14}, .inputs = 64, .outputs = 64, .groups = 8},
           {.inputs = 32, .outputs = 64, .output_dtype = DType::float16}}) {
    spec.dtype = DType::bfloat16;
    check_all_variants(convolution_trial(spec));
  }
}

TEST_CASE("the layers between convolutions take bfloat16", "[variants][bfloat16]") {
  for (const char* keys :
       {R"("op": "max_pool", "kernel": 3, "strides": 2, "pads": "same")",
        R"("op": "average_pool", "kernel": 3, "pads": 1)", R"("op": "mean", "axes": [1, 2])",
        R"("op": "resize", "mode": "linear", "size": [8, 4])",
        R"("op": "pad", "pads": [0, 2, 1, 0], "value": 1e30)",
        R"("op": "quantize", "output": {"scale": 0.013, "zero_point": 120})"}) {
    check_all_variants(json_trial(
        formatted(R"({{"input": {{"shape": [1, 5, 7, 16], "dtype": "bfloat16"}}, {}}})", keys)));
  }
}

}  // namespace convrun::test

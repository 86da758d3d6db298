// int16 activations, in the reference and on the device.

#include "harness/selftest/fused_trials.h"
#include "harness/selftest/trials.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {

TEST_CASE("int16 sums have 64 bits, unless the bias is int32", "[reference][int16]") {
  // 1024 products of 2^22 make 2^32.
  const Scratch scratch;
  scratch.write("x.npy", tensor_of(DType::int16, {1}, {-32768}).broadcast({1024}));
  scratch.write("w.npy", tensor_of(DType::int8, {1, 1}, {-128}).broadcast({1, 1024}));
  scratch.write("bias.npy", tensor_of(DType::int64, {1}, {0x1p33}));
  const auto outputs = [&](std::string_view bias) {
    return numbers_of(compute(formatted(R"("op": "fully_connected", "bias": {},
        "input": {{"file": "x.npy", "scale": 1}}, "weights": {{"file": "w.npy", "scale": 1}},
        "output": {{"scale": 1048576}})",
                                        bias),
                              scratch / "."));
  };
  CHECK(outputs(R"({"values": [1048576]})") == Numbers{4097});
  CHECK(outputs(R"("bias.npy")") == Numbers{12288});
  CHECK(outputs(R"({"values": [1048576], "dtype": "int32"})") == Numbers{1});
}

TEST_CASE("what int16 and int64 cannot do is refused by name", "[config][int16]") {
  const std::string shorts = R"({"shape": [1, 4, 4, 2], "dtype": "int16", "scale": 0.1})";
  const auto refusal = [&](std::string_view keys) {
    return error_of([&] { load_layer(formatted(R"("input": {}, {})", shorts, keys)); });
  };
  CHECK(refusal(R"("op": "softmax", "output": {"scale": 0.1})") == Containing{"1/32768"});
  CHECK(refusal(R"("op": "resize", "mode": "cubic", "size": [8, 8])") == Containing{"blended"});
  CHECK(refusal(R"("op": "quantize", "output": {"dtype": "int8"})") == Containing{"output.scale"});
  CHECK(refusal(R"("op": "cast", "output": {"dtype": "int64"})") ==
        Containing{"cannot have int64"});
  CHECK(error_of([&] { load_layer(formatted(R"("op": "div", "inputs": [{0}, {0}])", shorts)); }) ==
        Containing{"cannot have int16"});
}

TEST_CASE("int16 models give their frameworks' outputs", "[program][int16]") {
  const Scratch scratch;
  REQUIRE(scratch.shell(R"(cp "$REPOSITORY"/test/int16/* .)").status == 0);
  for (const auto& [convention, options] : {std::pair{"tflite", "--device reference"},
                                            {"litert", "--device reference"},
                                            {"litert", "--fuse"}}) {
    const Outcome outcome = scratch.shell(
        formatted("convrun run {0}.tflite --rounding {0} --input input.npy --expect {0}.npy {1}",
                  convention, options));
    INFO(outcome.out << outcome.err);
    CHECK(outcome.status == 0);
  }
  // The config must keep each bias's type.
  const Outcome imported = scratch.shell(
      "convrun import tflite.tflite --input input.npy -o net && "
      "convrun run net --device reference --expect tflite.npy");
  INFO(imported.out << imported.err);
  CHECK(imported.status == 0);
}

TEST_CASE("int16 convolutions are right, with zero points and an epilogue", "[variants][int16]") {
  const ConvolutionSpec dense{.dtype = DType::int16, .inputs = 24, .outputs = 24};
  check_all_variants(fused_trial(dense, /*has_views=*/true));
  ConvolutionSpec spec = dense;
  spec.rounding = Rounding::onnx;
  spec.groups = 24;
  spec.weight_zero_points = true;
  check_all_variants(fused_trial(spec, /*has_views=*/false));
  if (device().info().type == DeviceType::cpu) return;
  for (uint64_t seed = 0; seed < 6; ++seed)
    check_all_variants(convolution_trial(random_spec(DType::int16, seed)));
  for (const DType input : {DType::int8, DType::uint8}) {
    check_all_variants(convolution_trial(
        {.dtype = input, .inputs = 32, .outputs = 64, .output_dtype = DType::int16}));
  }
}

TEST_CASE("int16 pools, reductions and resizes follow zero points", "[variants][int16]") {
  for (const char* keys :
       {R"("op": "average_pool", "kernel": 3, "pads": 1, "dilations": 2, "count_pads": true)",
        R"("op": "max_pool", "kernel": 3, "strides": 2, "layout": "nchw", "activation": "relu6")",
        R"("op": "mean", "axes": [0, 2], "output": {"scale": 0.0003, "zero_point": 5})",
        R"("op": "mean", "axes": [1, 2], "rounding": "onnx")",
        R"("op": "mean", "axes": [3], "rounding": "tflite_single")",
        R"("op": "softmax", "axis": 1)", R"("op": "reduce_min", "axes": [1])",
        R"("op": "resize", "mode": "linear", "size": [8, 4])",
        R"("op": "resize", "mode": "nearest", "size": [8, 4])"}) {
    check_all_variants(json_trial(formatted(
        R"({{"input": {{"shape": [2, 5, 7, 9], "dtype": "int16", "scale": 0.0004, "zero_point": -900}}, {}}})",
        keys)));
  }
}

}  // namespace convrun::test

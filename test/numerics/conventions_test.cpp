// Values worked out from docs/numerics.md. test/goldens has those that the frameworks gave.

#include "numerics/conventions.h"

#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// An 8-bit layer of one function, on int8 values.
Numbers mapped(const std::string& rounding, const std::string& activation,
               const std::string& values, double input_scale, const std::string& output) {
  return outputs_of(formatted(
      R"("op": "activation", "rounding": "{}", "activation": {}, "output": {},
         "input": {{"values": {}, "dtype": "int8", "scale": {}}})",
      rounding, activation, output, values, input_scale));
}

}  // namespace

TEST_CASE("a scale becomes a multiplier and an exponent", "[numerics]") {
  const auto parts = [](double scale) {
    const FixedPoint fixed = to_fixed_point(scale);
    return Shape{fixed.multiplier, fixed.exponent};
  };
  CHECK(parts(0.5) == Shape{1 << 30, 0});
  CHECK(parts(0.09375) == Shape{3 << 29, -3});
  CHECK(parts(6) == Shape{3 << 29, 3});
  CHECK(parts(-0.25) == Shape{-(1 << 30), -1});
  CHECK(parts(1 - 0x1p-40) == Shape{1 << 30, 1});
  CHECK(parts(0x1p-32) == Shape{1 << 30, -31});
  CHECK(parts(0x1p-33) == Shape{0, 0});
  CHECK(parts(0) == Shape{0, 0});
  CHECK(parts(1e30) == Shape{INT32_MAX, 30});
}

TEST_CASE("the integer primitives treat ties as gemmlowp does", "[numerics]") {
  CHECK(high_product(3, 1 << 30) == 2);
  CHECK(high_product(-3, 1 << 30) == -1);
  CHECK(rounding_shift(6, 2) == 2);
  CHECK(rounding_shift(-6, 2) == -2);
  CHECK(rounding_shift(-5, 2) == -1);
  CHECK(rounding_shift(-5, 0) == -5);
  const FixedPoint quarter = to_fixed_point(0.25);
  CHECK(round_twice(5, quarter) == 2);  // 2.5 goes to 3, and 1.5 to 2
  CHECK(round_once(5, quarter) == 1);
  CHECK(round_once(-6, quarter) == -1);
  CHECK(round_twice(INT32_MAX, to_fixed_point(1024)) > 0);
}

TEST_CASE("quantizing saturates, and takes NaN to the zero point", "[numerics]") {
  const auto quantized = [](float real, Rounding rounding) {
    return quantize_value(real, {0.5F, 11}, DType::int8, rounding);
  };
  CHECK(quantized(1.25F, Rounding::tflite) == 14);
  CHECK(quantized(-1.25F, Rounding::tflite) == 8);
  CHECK(quantized(1.25F, Rounding::onnx) == 13);
  CHECK(quantized(1.75F, Rounding::onnx) == 15);
  CHECK(quantized(kInfinity, Rounding::onnx) == 127);
  CHECK(quantized(-1e30F, Rounding::acl) == -128);
  CHECK(quantized(NAN, Rounding::tflite) == 11);
}

TEST_CASE("a fused bound on a tie follows its convention", "[numerics]") {
  // 6 / 4 is 1.5 steps above the zero point of 1.
  const auto upper_bound = [](const std::string& rounding) {
    const LoadedLayer loaded = load_layer(formatted(
        R"("op": "fully_connected", "rounding": "{}", "activation": "relu6",
           "input": {{"shape": [1], "dtype": "int8", "scale": 1}},
           "weights": {{"shape": [1, 1], "scale": 1}}, "output": {{"scale": 4, "zero_point": 1}})",
        rounding));
    return rescale_of(loaded.layer).bounds.high;
  };
  CHECK(upper_bound("tflite") == 3);
  CHECK(upper_bound("onnx") == 3);
  CHECK(upper_bound("xnnpack") == 2);
}

TEST_CASE("an 8-bit ReLU into another scale follows its convention", "[numerics]") {
  // A quarter of each is 0, 0.25, 0.5, 1.5 and 2.5.
  const auto relu = [](const std::string& rounding) {
    return mapped(rounding, R"("relu")", "[-9, 1, 2, 6, 10]", 1,
                  R"({"scale": 4, "zero_point": -10})");
  };
  CHECK(relu("tflite") == Numbers{-10, -9, -9, -8, -7});
  CHECK(relu("tflite_single") == Numbers{-10, -10, -9, -8, -7});
  CHECK(relu("onnx") == Numbers{-10, -10, -10, -8, -8});
  // The zero point is added first, so these ties go down, away from zero.
  CHECK(relu("acl") == Numbers{-10, -10, -10, -9, -8});
}

TEST_CASE("bounded ReLUs clamp in real units, between any two quantizations", "[numerics]") {
  const std::string rounding = GENERATE("tflite", "onnx", "acl");
  const std::string output = R"({"dtype": "uint8", "scale": 0.25, "zero_point": 100})";
  CHECK(mapped(rounding, R"({"type": "bounded_relu", "a": 3})", "[-8, 2, 6, 9]", 0.5, output) ==
        Numbers{100, 104, 112, 112});
  CHECK(mapped(rounding, R"({"type": "lu_bounded_relu", "a": 3, "b": -1})", "[-8, -1, 2, 9]", 0.5,
               output) == Numbers{96, 98, 104, 112});
}

TEST_CASE("the frameworks' own rules replace the general formula", "[numerics]") {
  const std::string unit = R"({"scale": 1})";
  // LiteRT truncates the root of 8, 2.83.
  CHECK(mapped("litert", R"("sqrt")", "[8]", 1, unit) == Numbers{2});
  CHECK(mapped("tflite", R"("sqrt")", "[8]", 1, unit) == Numbers{3});
  // XNNPACK's slope has 8 bits of fraction: 0.005 becomes 1/256.
  const std::string leaky = R"({"type": "leaky_relu", "alpha": 0.005})";
  CHECK(mapped("xnnpack", leaky, "[-120, 7]", 1, unit) == Numbers{0, 7});
  CHECK(mapped("onnx", leaky, "[-120, 7]", 1, unit) == Numbers{-1, 7});
}

TEST_CASE("acl's hard swish scales its gate before it multiplies", "[numerics]") {
  // The library gave this, and the other order gives 87.
  CHECK(outputs_of(R"("op": "activation", "activation": "hard_swish", "rounding": "acl",
      "input": {"values": [169], "dtype": "uint8", "scale": 0.07578709721565247, "zero_point": 115},
      "output": {"scale": 0.30314838886260986, "zero_point": 73})") == Numbers{86});
}

}  // namespace convrun::test

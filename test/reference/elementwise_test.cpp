#include <cmath>

#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

Numbers activated(const std::string& activation, const std::string& values) {
  return outputs_of(formatted(R"("op": "activation", "activation": {}, "input": {{"values": {}}})",
                              activation, values));
}

Numbers requantized(const std::string& keys) {
  return outputs_of(R"("op": "requantize", )" + keys);
}

}  // namespace

TEST_CASE("each activation has its textbook values", "[reference]") {
  struct Row {
    const char* activation;
    double at_minus_one, at_two;
  };
  const Row row = GENERATE(
      Row{R"("identity")", -1, 2}, Row{R"("relu")", 0, 2}, Row{R"("abs")", 1, 2},
      Row{R"("square")", 1, 4}, Row{R"("leaky_relu")", -0.01, 2}, Row{R"("elu")", -0.6321206, 2},
      Row{R"("sigmoid")", 0.2689414, 0.8807971}, Row{R"("logistic")", 0.2689414, 0.8807971},
      Row{R"("tanh")", -0.7615942, 0.9640276}, Row{R"("silu")", -0.2689414, 1.7615942},
      Row{R"("softplus")", 0.3132617, 2.1269280}, Row{R"("mish")", -0.3034015, 1.9439590},
      Row{R"("gelu")", -0.1586553, 1.9544997}, Row{R"("gelu_tanh")", -0.1588080, 1.9545977},
      Row{R"("hard_sigmoid")", 0.3, 0.9}, Row{R"("hard_swish")", -1.0 / 3, 5.0 / 3},
      Row{R"({"type": "clip", "max": 1.5})", -1, 1.5},
      Row{R"({"type": "bounded_relu", "a": 1.5})", 0, 1.5},
      Row{R"({"type": "lu_bounded_relu", "a": 1.5, "b": -0.5})", -0.5, 1.5},
      Row{R"({"type": "linear", "a": 3, "b": 1})", -2, 7},
      Row{R"({"type": "elu", "alpha": 2})", -1.2642411, 2},
      Row{R"({"type": "swish", "a": 2})", -0.1192029, 1.9640276},
      Row{R"({"type": "tanh", "a": 2, "b": 0.5})", -0.9242343, 1.5231883},
      Row{R"({"type": "hard_sigmoid", "alpha": 0.5, "beta": 0.25})", 0, 1},
      Row{R"({"type": "prelu", "slope": 0.25})", -0.25, 2});
  CAPTURE(row.activation);
  const Numbers outputs = activated(row.activation, R"([-1, 2, "nan"])");
  CHECK(std::abs(outputs[0] - row.at_minus_one) < 3e-7);
  CHECK(std::abs(outputs[1] - row.at_two) < 3e-7);
  CHECK(std::isnan(outputs[2]));
}

TEST_CASE("relu6 and sqrt have their ends", "[reference]") {
  CHECK(activated(R"("relu6")", "[-1, 5, 7]") == Numbers{0, 5, 6});
  CHECK(activated(R"("sqrt")", "[0, 6.25]") == Numbers{0, 2.5});
}

TEST_CASE("a slope lies along the channels, or broadcasts", "[reference]") {
  const auto with = [](const std::string& layout, const std::string& slope) {
    return outputs_of(formatted(
        R"("op": "activation", "layout": "{}", "activation": {{"type": "prelu", "slope": {}}},
           "input": {{"values": [[[-1, -1], [-1, 5]]]}})",
        layout, slope));
  };
  CHECK(with("nwc", "[2, 3]") == Numbers{-2, -3, -2, 5});
  CHECK(with("ncw", "[2, 3]") == Numbers{-2, -2, -3, 5});
  CHECK(with("nwc", R"({"values": [[2], [3]]})") == Numbers{-2, -2, -3, 5});
}

TEST_CASE("the scale stage adds first, and shifts without rounding", "[reference]") {
  CHECK(requantized(R"("stage": "scale", "offset": 2, "multiplier": 3, "shift": 2,
                       "bias": {"values": [1, 0]}, "output": {"dtype": "int8"},
                       "input": {"values": [[2, -3], [1000, -1000]]})") ==
        Numbers{3, -1, 127, -128});
}

TEST_CASE("the fixed-point stage rounds twice, and adds its offset last", "[reference]") {
  const std::string quarter = R"("stage": "fixed_point", "multiplier": 1073741824, "shift": 1,
                                 "offset": 10, "input": {"values": [5, -6, 2000]})";
  CHECK(requantized(quarter) == Numbers{12, 8, 255});
  CHECK(requantized(quarter + R"(, "rounding": "tflite_single")") == Numbers{11, 9, 255});
  CHECK(requantized(quarter + R"(, "output": {"dtype": "int16"})") == Numbers{12, 8, 510});
  CHECK(requantized(quarter + R"(, "min": 9, "max": 9)") == Numbers{9, 9, 9});
  CHECK(requantized(R"("stage": "fixed_point", "multiplier": 1073741824, "shift": [-2, 0],
                       "layout": "ncw", "input": {"values": [[[3, 4], [10, 20]]]})") ==
        Numbers{6, 8, 5, 10});
}

TEST_CASE("the float stage adds its offset before it rounds", "[reference]") {
  CHECK(requantized(R"("stage": "float", "multiplier": [0.5, 2], "offset": 10, "max": 100,
                       "input": {"values": [[-3, 4], [3, 50]]})") == Numbers{9, 18, 12, 100});
}

TEST_CASE("quantize and dequantize follow the scale and the zero point", "[reference]") {
  CHECK(outputs_of(R"("op": "quantize", "input": {"values": [-9, -0.25, 1, 200, "nan"]},
                      "output": {"scale": 0.5, "zero_point": 10})") == Numbers{0, 9, 12, 255, 10});
  CHECK(outputs_of(R"("op": "quantize", "output": {"dtype": "int8"},
      "input": {"values": [0, 200], "dtype": "uint8", "scale": 0.3, "zero_point": 7})") ==
        Numbers{-128, 72});
  CHECK(outputs_of(R"("op": "dequantize",
      "input": {"values": [-128, 127], "dtype": "int8", "scale": 0.25, "zero_point": -2})") ==
        Numbers{-31.5, 32.25});
}

}  // namespace convrun::test

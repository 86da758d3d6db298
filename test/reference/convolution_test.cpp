// Weights of 1, 10 and 100 make each digit of an output show which input it came from.

#include "ops/reference.h"
#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("strides, dilations and every form of pads place the window", "[reference]") {
  const auto with = [](const std::string& keys) {
    return outputs_of(keys + R"(, "op": "conv1d",
        "input": {"values": [1, 2, 3, 4, 5], "shape": [1, 5, 1]},
        "weights": {"values": [100, 10, 1], "shape": [1, 3, 1]})");
  };
  CHECK(with(R"("pads": "valid")") == Numbers{123, 234, 345});
  CHECK(with(R"("pads": "same")") == Numbers{12, 123, 234, 345, 450});
  CHECK(with(R"("pads": 1, "strides": 2)") == Numbers{12, 234, 450});
  CHECK(with(R"("dilations": 2)") == Numbers{135});
  CHECK(with(R"("pads": "same", "dilations": [2])") == Numbers{13, 24, 135, 240, 350});
  CHECK(with(R"("pads": [[2, 0]])") == Numbers{1, 12, 123, 234, 345});
  CHECK(with(R"("pads": [0, 2])") == Numbers{123, 234, 345, 450, 500});
  CHECK(with(R"("pads": 3, "strides": 4, "bias": {"values": [0.5]})") == Numbers{0.5, 234.5, 0.5});
}

TEST_CASE("pads of two axes are not mixed up", "[reference]") {
  const auto shape_with = [](const std::string& pads) {
    return compute(R"("op": "conv2d", "input": {"shape": [1, 1, 1, 1]},
                      "weights": {"shape": [1, 1, 1, 1]}, "pads": )" +
                   pads)
        .shape();
  };
  CHECK(shape_with("[1, 2]") == Shape{1, 3, 5, 1});
  CHECK(shape_with("[[1, 2], [4, 8]]") == Shape{1, 4, 13, 1});
  CHECK(shape_with("[1, 2, 4, 8]") == Shape{1, 6, 11, 1});
}

TEST_CASE("every layout and weight order gives the same sums", "[reference]") {
  // Two channels on a row of three pixels: 1 2 3 and 4 5 6.
  const std::string last = R"("op": "conv2d", "input": {"values": [[[[1, 4], [2, 5], [3, 6]]]]},)";
  CHECK(outputs_of(last + R"("weights": {"values": [[[[1000, 10], [100, 1]]]]})") ==
        Numbers{1245, 2356});
  CHECK(outputs_of(last + R"("weights": {"values": [1000, 10, 100, 1], "shape": [1, 2, 2, 1],
                                         "layout": "hwio"})") == Numbers{1245, 2356});
  const Tensor first = compute(R"("op": "conv2d", "layout": "nchw",
      "input": {"values": [[[1, 2, 3]], [[4, 5, 6]]]},
      "weights": {"values": [1000, 100, 10, 1, 0, 0, 0, 1], "shape": [2, 2, 1, 2]})");
  CHECK(first.shape() == Shape{2, 1, 2});  // without a batch axis, like its input
  CHECK(numbers_of(first) == Numbers{1245, 2356, 5, 6});
}

TEST_CASE("a 3-D window reaches along depth, height and width", "[reference]") {
  const auto with = [](const std::string& window) {
    return outputs_of(formatted(
        R"("op": "conv3d", "input": {{"values": [1, 2, 3, 4, 5, 6, 7, 8], "shape": [1, 2, 2, 2, 1]}},
           "weights": {{"values": [10, 1], "shape": [1, {}, 1]}})",
        window));
  };
  CHECK(with("2, 1, 1") == Numbers{15, 26, 37, 48});
  CHECK(with("1, 2, 1") == Numbers{13, 24, 57, 68});
  CHECK(with("1, 1, 2") == Numbers{12, 34, 56, 78});
}

TEST_CASE("groups see only their own channels", "[reference]") {
  const std::string input = R"("input": {"values": [[[[1, 2, 3, 4]]]]},)";
  CHECK(outputs_of(input + R"("op": "conv2d", "groups": 2,
      "weights": {"values": [10, 1, 1, 10, 10, 1, 1, 10], "shape": [4, 1, 1, 2]})") ==
        Numbers{12, 21, 34, 43});
  CHECK(outputs_of(input + R"("op": "depthwise_conv2d",
      "weights": {"values": [1, 10, 1, 10, 1, 10, 1, 10], "shape": [1, 1, 4, 2], "layout": "hwcm"})") ==
        Numbers{1, 10, 2, 20, 3, 30, 4, 40});
}

TEST_CASE("a transposed convolution scatters its input", "[reference]") {
  const auto with = [](const std::string& keys) {
    return outputs_of(keys + R"(, "op": "transpose_conv1d",
        "input": {"values": [1, 2, 3], "shape": [1, 3, 1]},
        "weights": {"values": [1, 10, 100], "shape": [1, 3, 1]})");
  };
  CHECK(with(R"("strides": 2)") == Numbers{1, 10, 102, 20, 203, 30, 300});
  CHECK(with(R"("strides": 2, "pads": 1, "output_padding": 1)") ==
        Numbers{10, 102, 20, 203, 30, 300});
  CHECK(with(R"("strides": 2, "pads": "same")") == Numbers{1, 10, 102, 20, 203, 30});
  CHECK(with(R"("dilations": 2)") == Numbers{1, 2, 13, 20, 130, 200, 300});
  CHECK(with(R"("strides": 4, "pads": "same", "bias": {"values": [5]})") ==
        Numbers{6, 15, 105, 5, 7, 25, 205, 5, 8, 35, 305, 5});
}

TEST_CASE("PyTorch's transposed weights count the outputs of one group", "[reference]") {
  CHECK(outputs_of(R"("op": "transpose_conv2d", "layout": "nchw", "groups": 2,
      "input": {"values": [1, 2, 3, 4], "shape": [1, 4, 1, 1]},
      "weights": {"values": [10, 1, 1, 10, 100, 1, 1, 100], "shape": [4, 2, 1, 1]})") ==
        Numbers{12, 21, 304, 403});
}

TEST_CASE("weights too large to convert at once give the same sums", "[reference]") {
  // Two groups of three outputs, taken two at a time.
  constexpr int64_t kInputs = 1 << 20;
  const LoadedLayer loaded =
      load_layer(formatted(R"("op": "conv1d", "groups": 2, "output": {{"dtype": "int32"}},
      "input": {{"shape": [1, 1, {}], "dtype": "int8"}}, "weights": {{"shape": [6, 1, {}]}})",
                           2 * kInputs, kInputs));
  const Tensor input = loaded.inputs()[0];
  Numbers sums(6);
  for (int64_t i = 0; i < 6 * kInputs; ++i) {
    sums[i / kInputs] += input.at(i / kInputs / 3 * kInputs + i % kInputs) *
                         loaded.layer.convolution()->weights.at(i);
  }
  CHECK(numbers_of(run_reference(loaded.layer, {input})) == sums);
}

TEST_CASE("a fully connected layer cuts its input into rows", "[reference]") {
  const Tensor output = compute(R"("op": "fully_connected",
      "input": {"values": [1, 2, 3, 4, 5, 6], "shape": [1, 3, 2]},
      "weights": {"values": [[100, 10, 1], [-1, 0, 0]]}, "activation": "relu")");
  CHECK(output.shape() == Shape{2, 2});
  CHECK(numbers_of(output) == Numbers{123, 0, 456, 0});
}

TEST_CASE("8-bit sums take off every zero point, and scale by channel", "[reference]") {
  // The input is 10 and -20 steps; the weights are 3 and 1, and -2 and 4.
  const auto with = [](const std::string& keys) {
    return outputs_of(keys + R"(, "op": "fully_connected", "bias": {"values": [6, -4]},
        "input": {"values": [210, 180], "dtype": "uint8", "scale": 0.5, "zero_point": 200},
        "weights": {"values": [[4, 2], [-7, -1]], "dtype": "int8", "scale": [0.5, 0.25],
                    "zero_point": [1, -5]})");
  };
  CHECK(with(R"("output": {"dtype": "int32"})") == Numbers{16, -104});
  CHECK(with(R"("output": {"scale": 1, "zero_point": 100})") == Numbers{104, 87});
  CHECK(with(R"("output": {"scale": 0.0625, "dtype": "int8"})") == Numbers{64, -128});
  CHECK(with(R"("comment": "the input's scale and zero point")") == Numbers{208, 174});
  CHECK(with(R"("output": {"scale": 1, "zero_point": 100},
                "activation": {"type": "clip", "min": -2, "max": 3})") == Numbers{103, 98});
  // The reals 4 and -13 are first rounded to multiples of 3.
  CHECK(with(R"("output": {"scale": 1}, "rounding": "onnx",
                "activation": {"type": "square", "input_scale": 3, "input_zero_point": 50})") ==
        Numbers{9, 144});
}

}  // namespace convrun::test

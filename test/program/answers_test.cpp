// Right answers from the built program, on the reference and on the OpenCL device: the examples,
// the frameworks' goldens, and the kinds of mistake that other implementations have shipped.

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/program.h"
#include "support/report_check.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// No flag leaves it to CONVRUN_DEVICE, or the default.
std::string each_device() { return GENERATE("--device reference", ""); }

nlohmann::json layers_of(const std::string& arguments) {
  const Outcome outcome = Scratch().shell("convrun run --json " + arguments);
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  return nlohmann::json::parse(outcome.out).at("layers");
}

// `keys` are those of a one-layer config.
Numbers answer(const std::string& device, const std::string& keys) {
  const Scratch scratch;
  scratch.write("layer.json", "{" + keys + "}");
  const Outcome outcome = scratch.shell("convrun run layer.json -o y.npy " + device);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return numbers_of(scratch.tensor("y.npy"));
}

// A layer whose sums are its bias. `scales` are the input's, the weights' and the output's.
Numbers rescaled(const std::string& device, const std::string& op, const std::string& rounding,
                 const std::string& dtype, const Numbers& scales, const Shape& sums) {
  const std::string window = op == "conv1d" ? "1, " : "";
  return answer(
      device,
      formatted(
          R"("op": "{0}", "rounding": "{1}", "bias": {{"values": {2}}}, "output": {{"scale": {3}}},
         "input": {{"values": [0], "shape": [1, {4}1], "dtype": "{5}", "scale": {6}}},
         "weights": {{"shape": [{7}, {4}1], "scale": {8}}})",
          op, rounding, to_string(sums), scales[2], window, dtype, scales[0], sums.size(),
          scales[1]));
}

}  // namespace

TEST_CASE("the frameworks' goldens are met exactly", "[program]") {
  const std::vector<Path> configs = list_folder("test/goldens", {".json"});
  REQUIRE(configs.size() == 129);
  const nlohmann::json layers = layers_of(R"("$REPOSITORY/test/goldens" )" + each_device());
  REQUIRE(layers.size() == configs.size());
  for (size_t i = 0; i < configs.size(); ++i)
    check_compared(layers[i], configs[i].stem().string() + ".expect.npy", Match::exact);
}

TEST_CASE("every example runs, and agrees with the reference", "[program]") {
  const nlohmann::json layers =
      layers_of(R"("$REPOSITORY/configs" --check --set output.file=null )" + each_device());
  std::vector<std::string> sources;
  for (const nlohmann::json& layer : layers) {
    check_compared(layer, "reference", Match::within_tolerance);
    sources.push_back(Path(layer.value("source", "")).filename());
  }
  std::vector<std::string> examples;  // once for each layer
  for (const Path& path : list_folder("configs", {".json"})) {
    const auto config = nlohmann::json::parse(as_text(read_file(path, 1 << 20)));
    examples.insert(examples.end(), config.contains("layers") ? config["layers"].size() : 1,
                    path.filename());
  }
  CHECK(sources == examples);
}

TEST_CASE("the sample matches ONNX Runtime, and draws its feature maps", "[program]") {
  const Scratch scratch;
  const Outcome outcome =
      scratch.shell(R"(convrun run "$REPOSITORY/configs/resnet18_stem.json" -o maps.png )"
                    R"(--expect "$REPOSITORY/samples/resnet18_stem.golden.npy" )" +
                    each_device());
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == Containing{"resnet18_stem.golden.npy (atol"});
  CHECK(scratch.tensor("maps.png").shape() == Shape{1, 8 * 113 - 1, 8 * 113 - 1, 1});
}

TEST_CASE("each convention breaks ties in its own way", "[program]") {
  const std::string device = each_device();
  // An eighth of each is 0.375, 0.5, -0.5, 1.5, 2.5 and -1.5.
  const auto eighths = [&](const std::string& op, const std::string& rounding) {
    return rescaled(device, op, rounding, "int8", {0.25, 0.5, 1}, {3, 4, -4, 12, 20, -12});
  };
  for (const std::string rounding : {"tflite", "litert", "acl"}) {
    CHECK(eighths("conv1d", rounding) == Numbers{1, 1, -1, 2, 3, -2});
  }
  for (const std::string rounding : {"onnx", "xnnpack"}) {
    CHECK(eighths("conv1d", rounding) == Numbers{0, 0, 0, 2, 2, -2});
  }
  CHECK(eighths("conv1d", "tflite_single") == Numbers{0, 1, 0, 2, 3, -1});
  CHECK(eighths("fully_connected", "litert") == Numbers{0, 1, -1, 2, 3, -2});
}

TEST_CASE("the combined scale has its convention's precision", "[program]") {
  const std::string device = each_device();
  // 70.4999983 in double, which two roundings take up. A float32 product falls short of that.
  const auto near_tie = [&](const std::string& op, const std::string& rounding,
                            const std::string& dtype) {
    return rescaled(device, op, rounding, dtype, {0.003, 0.0007, 0.9}, {30214285}).at(0);
  };
  CHECK(near_tie("conv1d", "tflite", "int8") == 71);
  CHECK(near_tie("conv1d", "acl", "int8") == 70);
  CHECK(near_tie("conv1d", "tflite", "uint8") == 70);
  CHECK(near_tie("conv1d", "litert", "uint8") == 71);
  CHECK(near_tie("fully_connected", "tflite", "int8") == 70);
}

TEST_CASE("a combined scale above one shifts left", "[program]") {
  CHECK(rescaled(each_device(), "conv1d", "tflite", "int8", {1.5, 3.5, 1}, {4, -7, 24, 25}) ==
        Numbers{21, -37, 126, 127});
}

TEST_CASE("padding is real zero, not the byte 0", "[program]") {
  CHECK(answer(each_device(), R"("op": "conv1d", "pads": 2, "output": {"scale": 1},
      "input": {"values": [[[-97], [-95]]], "dtype": "int8", "scale": 1, "zero_point": -100},
      "weights": {"values": [[[1], [2], [4]]], "scale": 1})") == Numbers{12, 26, 13, 5});
}

TEST_CASE("same padding counts the stride, and puts its odd cell at the named end", "[program]") {
  const std::string device = each_device();
  const auto with = [&](const std::string& keys) {
    return answer(device, keys + R"(, "op": "conv1d",
        "input": {"values": [1, 2, 3, 4, 5, 6], "shape": [1, 6, 1]},
        "weights": {"values": [1000, 100, 10, 1], "shape": [1, 4, 1]})");
  };
  CHECK(with(R"("pads": "same")") == Numbers{123, 1234, 2345, 3456, 4560, 5600});
  CHECK(with(R"("pads": "same_lower")") == Numbers{12, 123, 1234, 2345, 3456, 4560});
  CHECK(with(R"("pads": "same", "strides": 3)") == Numbers{1234, 4560});
  CHECK(with(R"("pads": "same_lower", "strides": 3)") == Numbers{123, 3456});
  CHECK(with(R"("pads": "same", "strides": 6)") == Numbers{1234});
}

TEST_CASE("a depth multiplier keeps an input's outputs together", "[program]") {
  CHECK(answer(each_device(), R"("op": "depthwise_conv2d", "input": {"values": [[[[2, 300]]]]},
                                 "weights": {"values": [[[[1, 2, 3, 4, 5, 6]]]]})") ==
        Numbers{2, 4, 6, 1200, 1500, 1800});
}

TEST_CASE("float16 is summed in float32, and rounded once", "[program]") {
  // In float16, 2048 + 1 is 2048, and 60000 + 60000 is infinite.
  CHECK(answer(each_device(), R"("op": "fully_connected",
      "input": {"values": [[2048, 1, 1, 1], [60000, 60000, -60000, -59968]], "dtype": "float16"},
      "weights": {"values": [[1, 1, 1, 1]]}, "bias": {"values": [-0.25]})") ==
        Numbers{2050, 31.75});
}

TEST_CASE("an 8-bit layer's bounds are real values", "[program]") {
  CHECK(answer(each_device(), R"("op": "activation", "activation": "relu6",
      "input": {"values": [-128, -20, 6, 27, 29, 127], "dtype": "int8", "scale": 0.125,
                "zero_point": -20})") == Numbers{-20, -20, 6, 27, 28, 28});
}

TEST_CASE("activations stay finite where exp overflows", "[program]") {
  const std::string device = each_device();
  for (const std::string name : {"gelu", "gelu_tanh", "swish", "mish", "softplus"}) {
    CAPTURE(name);
    const Numbers outputs = answer(device, formatted(R"("op": "activation", "activation": "{}",
        "input": {{"values": [-3e38, -500, 500, 3e38]}})",
                                                     name));
    CHECK(outputs[0] == 0);
    CHECK(outputs[1] == 0);
    CHECK(std::abs(outputs[2] / 500 - 1) < 1e-6);
    CHECK(std::abs(outputs[3] / 3e38 - 1) < 1e-6);
  }
}

TEST_CASE("a tiny parameter reaches the kernel whole", "[program]") {
  CHECK(answer(each_device(), formatted(R"("op": "activation", "input": {{"values": [-1]}},
                                           "activation": {{"type": "leaky_relu", "alpha": {}}})",
                                        0x1.000002p-40)) == Numbers{-0x1.000002p-40});
}

}  // namespace convrun::test

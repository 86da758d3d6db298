// Seeded random layers, from their JSON to the device, must agree with the reference.

#include <nlohmann/json.hpp>

#include "config/json_document.h"
#include "core/random.h"
#include "ops/rounding.h"
#include "ops/sample/sample.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/report_check.h"

namespace convrun::test {
namespace {

const std::vector<std::string> kOps{"conv2d",
                                    "depthwise_conv2d",
                                    "transpose_conv2d",
                                    "fully_connected",
                                    "activation",
                                    "add",
                                    "mul",
                                    "max_pool",
                                    "average_pool",
                                    "mean",
                                    "softmax",
                                    "concat",
                                    "pad",
                                    "resize"};

class RandomLayer {
 public:
  explicit RandomLayer(uint64_t seed)
      : dice_(seed),
        dtype_(dice_.among<DType>({DType::float32, DType::float16, DType::uint8, DType::int8})),
        channels_first_(dice_.between(0, 2) == 0),
        channels_(dice_.between(1, 19)),
        shape_{dice_.between(1, 2), dice_.between(5, 12), dice_.between(5, 12)} {
    shape_.insert(channels_first_ ? shape_.begin() + 1 : shape_.end(), channels_);
  }

  Json of(const std::string& op) {
    Json layer = own_keys(op);
    layer["op"] = op;
    layer["layout"] = channels_first_ ? "nchw" : "nhwc";
    layer["rounding"] = dice_.among(kRoundingNames.all());
    if (!layer.contains("inputs")) layer["input"] = tensor(shape_);
    return layer;
  }

 private:
  Json tensor(const Shape& shape) {
    Json tensor{{"shape", shape}, {"dtype", name_of(dtype_)}, {"seed", dice_.between(0, 999)}};
    if (is_float(dtype_)) return tensor;
    tensor["scale"] = static_cast<double>(dice_.between(5, 30)) / 1000;
    tensor["zero_point"] = range_of(dtype_).low + dice_.between(100, 150);
    return tensor;
  }

  Json pair(int64_t low, int64_t high) {
    return {dice_.between(low, high), dice_.between(low, high)};
  }

  Json weighted(const std::string& op) {
    const bool is_depthwise = op == "depthwise_conv2d";
    const int64_t outputs = is_depthwise ? channels_ * dice_.between(1, 2) : dice_.between(1, 21);
    Json keys{{"bias", {{"shape", {outputs}}}},
              {"activation", dice_.among<std::string>({"identity", "relu"})}};
    if (is_8bit(dtype_)) keys["output"]["scale"] = 0.3;
    if (op == "fully_connected") {
      keys["weights"] = tensor({outputs, element_count(shape_) / shape_[0]});
      return keys;
    }
    keys["weights"] =
        tensor({dice_.between(1, 3), dice_.between(1, 3), is_depthwise ? 1 : channels_, outputs});
    keys["weights"]["layout"] = "hwio";
    keys.update({{"strides", pair(1, 3)}, {"dilations", pair(1, 2)}, {"pads", pair(0, 2)}});
    return keys;
  }

  Json own_keys(const std::string& op) {
    if (op.ends_with("conv2d") || op == "fully_connected") return weighted(op);
    if (op.ends_with("pool")) {
      return {{"kernel", pair(2, 4)},
              {"strides", pair(1, 3)},
              {"pads", pair(0, 1)},
              {"ceil_mode", dice_.between(0, 1) == 0}};
    }
    if (op == "activation") {
      return {{"activation", dice_.among<std::string>({"relu6", "elu", "gelu", "hard_swish"})}};
    }
    if (op == "mean") return {{"axes", pair(0, 3)}};
    if (op == "softmax") return {{"axis", dice_.between(0, 3)}};
    if (op == "pad") {
      return {{"pads", {0, pair(0, 6), pair(-2, 6), pair(-2, 6)}},
              {"mode", dice_.among(kBorderNames.all())}};
    }
    if (op == "resize") {
      return {{"size", pair(1, 20)}, {"mode", dice_.among<std::string>({"nearest", "linear"})}};
    }
    Shape other = shape_;
    const int64_t axis = dice_.between(0, 3);
    other[axis] = 1;
    Json keys{{"inputs", {tensor(shape_), tensor(other)}}};
    if (op == "concat") keys["axis"] = axis;
    return keys;
  }

  Dice dice_;
  DType dtype_;
  bool channels_first_;
  int64_t channels_;
  Shape shape_;
};

}  // namespace

TEST_CASE("random layers of every kind agree with the reference", "[program][property]") {
  constexpr size_t kLayers = 140;
  Json config;
  for (size_t seed = 0; seed < kLayers; ++seed) {
    config["layers"].push_back(RandomLayer(seed).of(kOps[seed % kOps.size()]));
  }
  const Scratch scratch;
  scratch.write("random.json", config.dump());
  const Json report = parse_json(scratch.shell("convrun run random.json --check --json").out);
  REQUIRE(report["layers"].size() == kLayers);
  for (size_t i = 0; i < kLayers; ++i) {
    INFO(config["layers"][i]);
    CHECK(report["layers"][i]["op"] == config["layers"][i]["op"]);
    check_compared(report["layers"][i], "reference", Match::within_tolerance);
  }
}

}  // namespace convrun::test

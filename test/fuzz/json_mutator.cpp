#include "fuzz/json_mutator.h"

#include <nlohmann/json.hpp>

#include "config/json_document.h"
#include "core/random.h"

namespace convrun::test {
namespace {

Json other_value(const Json& old, Dice& dice) {
  static const Json numbers = parse_json(R"([0, 1, -1, 2, 3, 7, 31, -30, 127, -128, 255, 65536,
      16777216, 1073741824, 2147483647, -2147483648, 68719476736, 0.5, 1e-9, 1e9, 2e-38, 3e38,
      -3e38, 1e300])");
  static const Json names = parse_json(R"([
      ["float32", "float16", "bfloat16", "uint8", "int8", "int16", "int32", "int64"],
      ["tflite", "litert", "tflite_single", "onnx", "xnnpack", "acl"],
      ["nwc", "nhwc", "ndhwc", "ncw", "nchw", "ncdhw"], ["add", "sub", "mul", "div"],
      ["relu", "hard_swish", "sqrt", "abs", "gelu", "tanh", "elu", "square"]])");
  static const Json others = parse_json(R"([null, true, [], {}, [1], [[1, 2]], "nan", "x.npy"])");
  const auto among = [&dice](const Json& list) {
    return list[dice.between(0, std::ssize(list) - 1)];
  };
  if (dice.between(0, 15) == 0) return among(others);
  for (const Json& family : names) {
    if (std::find(family.begin(), family.end(), old) != family.end()) return among(family);
  }
  return old.is_number() ? among(numbers) : old;
}

}  // namespace

std::optional<std::string> mutated_config(std::string_view text, uint64_t seed) {
  try {
    Dice dice(seed);
    Json config = parse_json(text);
    if (config.contains("layers") && config["layers"].is_array() && !config["layers"].empty() &&
        dice.between(0, 1) == 0) {
      config = Json(config["layers"][dice.between(0, std::ssize(config["layers"]) - 1)]);
    }
    for (int64_t changes = dice.between(1, 3); changes > 0; --changes) {
      Json* place = &config;
      while (place->is_structured() && !place->empty()) {
        place = &*std::next(place->begin(), dice.between(0, std::ssize(*place) - 1));
      }
      *place = other_value(*place, dice);
    }
    return config.dump();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace convrun::test

#pragma once

// What the JSON outputs share.

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/tensor_info.h"

namespace convrun {

using JsonObject = nlohmann::ordered_json;

// Bytes that are no UTF-8 are replaced. An indent of -1 gives one line.
inline std::string json_text(const JsonObject& object, int indent = 2) {
  return object.dump(indent, ' ', false, JsonObject::error_handler_t::replace);
}

// JSON has no numbers but finite ones, so the others are strings.
inline JsonObject json_number(double value) {
  return std::isfinite(value) ? JsonObject(value) : JsonObject(formatted("{}", value));
}

inline JsonObject json_of(const TensorInfo& info) {
  JsonObject object{{"shape", info.shape}, {"dtype", name_of(info.dtype)}};
  if (is_float(info.dtype) || !info.quantization.has_scale()) return object;
  object["scale"] = info.quantization.scale;
  object["zero_point"] = info.quantization.zero_point;
  return object;
}

}  // namespace convrun

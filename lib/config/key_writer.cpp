#include "config/key_writer.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace convrun {

Json& KeyWriter::at(const std::string& key) {
  Json* place = &layer_;
  for (const std::string& name : split(key, '.')) place = &(*place)[name];
  return *place;
}

void KeyWriter::flag(const std::string& key, bool value) { at(key) = value; }
void KeyWriter::integer(const std::string& key, int64_t value) { at(key) = value; }
void KeyWriter::text(const std::string& key, std::string_view value) { at(key) = value; }

// JSON has no numbers for the infinities and NaN.
void KeyWriter::real(const std::string& key, double value) {
  at(key) = std::isfinite(value) ? Json(value) : Json(formatted("{}", value));
}

void KeyWriter::integers(const std::string& key, const std::vector<int64_t>& values) {
  at(key) = values;
}

void KeyWriter::reals(const std::string& key, const std::vector<double>& values) {
  at(key) = values;
}

void KeyWriter::pairs(const std::string& key, const std::vector<std::array<int64_t, 2>>& values) {
  at(key) = values;
}

void KeyWriter::tensor(const std::string& key, const Tensor& value) {
  const std::string path =
      tensor_path(name_ + "." + (key.ends_with(".file") ? key.substr(0, key.rfind('.')) : key));
  files_[path] = value;
  at(key) = path;
}

void KeyWriter::quantization(const std::string& key, Quantization value) {
  if (!value.has_scale()) return;
  real(key + ".scale", value.scale);
  integer(key + ".zero_point", value.zero_point);
}

}  // namespace convrun

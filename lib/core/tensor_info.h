#pragma once

#include <string>

#include "core/dtype.h"
#include "core/shape.h"

namespace convrun {

// real = scale * (stored - zero_point). A scale of 0 means that none was given.
struct Quantization {
  float scale = 0;
  int32_t zero_point = 0;

  [[nodiscard]] bool has_scale() const { return scale > 0; }
  bool operator==(const Quantization&) const = default;
};

// Everything about a tensor but its elements.
struct TensorInfo {
  DType dtype = DType::float32;
  Shape shape;
  Quantization quantization;

  [[nodiscard]] int64_t size() const { return element_count(shape); }
  [[nodiscard]] int64_t byte_size() const { return size() * size_of(dtype); }
};

// "uint8[1,56,56,64]"
inline std::string to_string(const TensorInfo& info) {
  return std::string(name_of(info.dtype)) + to_string(info.shape);
}

}  // namespace convrun

#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ops/layer.h"

namespace convrun {

// The output's byte for each byte of the input.
using ByteTable = std::array<uint8_t, 256>;

// A step from 8 bits to 8 bits, `quantize` or an activation, as its convention computes it.
// `slope` is a stored value of a PReLU's slope tensor.
class ByteMapping {
 public:
  explicit ByteMapping(const MapStep& step);

  [[nodiscard]] int64_t operator()(int64_t stored, double slope = 0) const;
  [[nodiscard]] ByteTable table(double slope = 0) const;

 private:
  // These take an input less its zero point, and give steps from the output's. They give nothing
  // where the framework has no rule of its own.
  [[nodiscard]] std::optional<int64_t> tflite(int64_t v, double slope) const;
  [[nodiscard]] std::optional<int64_t> xnnpack(int64_t v, double slope) const;
  [[nodiscard]] std::optional<int64_t> acl(int64_t v) const;

  [[nodiscard]] float real(int64_t v, double slope = 0) const;
  [[nodiscard]] int64_t rescaled(int64_t value, float factor = 1) const;
  [[nodiscard]] IntegerRange bounds_in_steps(const TensorInfo& tensor) const;

  TensorInfo in_, out_;
  Rounding rounding_;
  bool is_quantize_;
  Activation activation_;
};

}  // namespace convrun

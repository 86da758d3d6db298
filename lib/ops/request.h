#pragma once

// Layers as a config or a model states them. Each primitive's make_ functions validate them, and
// their errors name the config key at fault. A negative axis counts from the end.

#include <optional>
#include <string>
#include <vector>

#include "ops/geometry.h"
#include "ops/layer.h"

namespace convrun {

inline constexpr IntegerRange kAmounts{-kLargestAmount, kLargestAmount};

// What every layer states. What it leaves out is worked out from the input.
struct Request {
  TensorInfo input;
  std::vector<TensorInfo> partners;  // the inputs after the first
  std::optional<DType> output_dtype;
  std::optional<float> output_scale;
  std::optional<int32_t> output_zero_point;
  bool channels_first = false;
  // Of the convolution or the layout; 0 when neither gives one.
  size_t spatial_rank = 0;
  Rounding rounding = Rounding::tflite;
};

size_t channel_axis_of(const Request& request);

}  // namespace convrun

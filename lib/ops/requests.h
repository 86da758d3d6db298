#pragma once

// Layers as a config or a model states them, and the functions that validate them. Their errors
// name the config key at fault.

#include <optional>
#include <string>
#include <vector>

#include "ops/layer.h"

namespace convrun {

// What every layer states. What it leaves out is worked out from the input.
struct Request {
  TensorInfo input;
  std::optional<DType> output_dtype;
  std::optional<float> output_scale;
  std::optional<int32_t> output_zero_point;
  bool channels_first = false;
  // Of the convolution or the layout; 0 when neither gives one.
  size_t spatial_rank = 0;
  Rounding rounding = Rounding::tflite;
};

size_t channel_axis_of(const Request& request);

enum class PadMode { given, same, same_lower };

// Cuts the padding cells of a "same" mode in two, and returns those that go first.
constexpr int64_t pad_before(int64_t total, PadMode mode) {
  return total < 0 ? 0 : (total + (mode == PadMode::same_lower ? 1 : 0)) / 2;
}

struct Padding {
  PadMode mode = PadMode::given;
  std::array<int64_t, 3> before{};
  std::array<int64_t, 3> after{};
};

// Lists over spatial axes use their first `spatial_rank` places.
struct ConvolutionRequest {
  ConvolutionKind kind = ConvolutionKind::ordinary;
  Tensor weights;
  std::string weight_layout;  // empty for the default
  // Each has one value, or one for each output channel. Floats have neither.
  std::vector<float> weight_scales;
  std::vector<int32_t> weight_zero_points;
  Tensor bias;  // optional
  std::array<int64_t, 3> strides{1, 1, 1};
  std::array<int64_t, 3> dilations{1, 1, 1};
  std::array<int64_t, 3> output_padding{};
  Padding padding;
  int64_t groups = 1;
  Activation activation;
  Quantization activation_input;
  Math math = Math::strict;
};

Layer make_convolution(const Request& request, const ConvolutionRequest& convolution);
Layer make_activation(const Request& request, Activation activation);
Layer make_quantize(const Request& request);
Layer make_dequantize(const Request& request);
// Bounds that are not given are the output type's.
Layer make_requantize(const Request& request, Requantize requantize, std::optional<int64_t> min,
                      std::optional<int64_t> max);

}  // namespace convrun

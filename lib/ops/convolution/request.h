#pragma once

#include "ops/request.h"

namespace convrun {

struct ConvolutionRequest {
  ConvolutionKind kind = ConvolutionKind::ordinary;
  Tensor weights;
  std::string weight_layout;  // empty for the default
  // Each has one value, or one for each output channel. Floats have neither.
  std::vector<float> weight_scales;
  std::vector<int32_t> weight_zero_points;
  Tensor bias;  // optional
  PerAxis strides{1, 1, 1};
  PerAxis dilations{1, 1, 1};
  PerAxis output_padding{};
  Padding padding;
  int64_t groups = 1;
  Activation activation;
  Quantization activation_input;
  Math math = Math::strict;
};

Layer make_convolution(const Request& request, const ConvolutionRequest& convolution);

}  // namespace convrun

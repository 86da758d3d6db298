#pragma once

// Layers with random data, whose 8-bit outputs spread over their range.

#include <string>
#include <vector>

#include "ops/request.h"

namespace convrun {

struct Trial {
  std::string description;
  Layer layer;
  std::vector<Tensor> inputs;
};

struct ConvolutionSpec {
  DType dtype = DType::float32;
  ConvolutionKind kind = ConvolutionKind::ordinary;
  int64_t batch = 1;
  Shape size{5, 6};
  Shape kernel{3, 3};
  int64_t inputs = 4;
  int64_t outputs = 4;
  int64_t groups = 1;
  std::array<int64_t, 3> strides{1, 1, 1};
  std::array<int64_t, 3> dilations{1, 1, 1};
  Padding padding{PadMode::same, {}, {}};
  bool channels_first = false;
  Rounding rounding = Rounding::tflite;
  Function activation = Function::identity;
  bool slope_per_element = false;
  bool weight_zero_points = false;
  std::optional<DType> weight_dtype = std::nullopt;
  std::optional<DType> output_dtype = std::nullopt;
  // Multiplies the rescale. A power of two with `exact_ties` puts many results on rounding ties.
  float gain = 1;
  bool exact_ties = false;
  Math math = Math::strict;
  uint64_t seed = 1;
};

Trial convolution_trial(const ConvolutionSpec& spec);

// Any geometry, in this type. Few numbers are small and round, so tiles are rarely whole.
ConvolutionSpec random_spec(DType dtype, uint64_t seed);

}  // namespace convrun

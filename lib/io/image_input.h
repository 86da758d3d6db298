#pragma once

#include <string>
#include <vector>

#include "core/tensor.h"
#include "core/tensor_info.h"
#include "ops/rounding.h"

namespace convrun {

// How pixels become a layer's input.
struct ImageOptions {
  DType dtype = DType::uint8;
  Quantization quantization;
  Rounding rounding = Rounding::tflite;
  bool channels_first = false;
  int64_t channels = 0;  // 1 to 4, or 0 for the file's
  // For depthwise weights, which take any divisor of their outputs: the file's channels are cut
  // down until they divide this.
  int64_t channels_divide = 0;
  bool bgr = false;
  std::vector<int64_t> resize;  // height and width, or empty
  // In the file's pixel units: none, one, or one for each channel.
  std::vector<float> mean;
  std::vector<float> deviation;
};

// Takes pixels as read_image_file gives them. Errors name a key of `input`.
Tensor image_to_tensor(const Tensor& pixels, const ImageOptions& options,
                       std::vector<std::string>& notes);

// One of a list that has none, one, or one for each channel.
inline float of_channel(const std::vector<float>& values, int64_t channel, float otherwise) {
  return values.empty() ? otherwise : values[channel % values.size()];
}

}  // namespace convrun

#pragma once

#include <map>

#include "models/tflite/file.h"
#include "ops/geometry.h"

namespace convrun {

// TensorFlow writes a dilated convolution as a plain one between SPACE_TO_BATCH_ND and
// BATCH_TO_SPACE_ND.
struct Dilation {
  size_t before = 0, after = 0;   // those two operators
  int64_t input = 0, output = 0;  // the tensors outside them
  PerAxis dilations{1, 1, 1};
  Padding padding;
};

// By the convolution's index among the operators. The tensors of `kept` must go on existing.
std::map<size_t, Dilation> find_dilations(const TfliteFile& file, const std::vector<int64_t>& kept);

}  // namespace convrun

#pragma once

#include <vector>

#include "core/tensor_info.h"
#include "ops/rounding.h"

namespace convrun {

// The tensors of a layer, or of one step of a map, and whose arithmetic joins them.
struct Signature {
  std::vector<TensorInfo> inputs;
  TensorInfo output;
  // Of the output, and of an input of its rank. Channels are last unless this says otherwise.
  size_t channel_axis = 0;
  Rounding rounding = Rounding::tflite;

  [[nodiscard]] const TensorInfo& input() const { return inputs.front(); }
  [[nodiscard]] bool channels_first() const { return channel_axis + 1 < output.shape.size(); }
};

}  // namespace convrun

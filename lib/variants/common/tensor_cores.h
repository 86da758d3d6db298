#pragma once

// What the variants on NVIDIA's tensor cores share.

#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun {

// The weights of a frame in the operand types of tensor cores.
//
// These multiply stored bytes by int8, with no zero points. Padding holds the input's zero point,
// and the bias takes it out of the sums. A weight less its zero point may not fit int8: it is
// then the sum of several planes, and each tap is multiplied once for each plane.
class TensorCoreWeights {
 public:
  // `math` says whether float32 weights are rounded to TF32.
  explicit TensorCoreWeights(const ConvolutionFrame& frame, Math math = Math::tf32);

  [[nodiscard]] int64_t planes() const { return planes_; }
  // Of a tensor that holds packed weights.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] double at(int64_t plane, int64_t channel, const Tap& tap, int64_t input) const;

 private:
  const ConvolutionFrame& frame_;
  Math math_;
  DType dtype_;
  int64_t planes_;
};

// The most that the weights' type and zero points allow. Offers count on this, since it reads no
// weight: those of real layers span their type.
int64_t most_weight_planes(const Layer& layer);

// It reads the weights, unless one plane is the most.
int64_t weight_planes(const Layer& layer);

// Merges small groups until they have about `outputs` channels, and pads to whole vectors.
ChannelPacking tensor_core_packing(const Layer& layer, int64_t outputs);

Objection needs_ampere(const DeviceInfo& device);
Objection needs_hopper(const DeviceInfo& device);
Objection needs_tensor_core_type(const Layer& layer);

// A depthwise layer is no matrix product.
bool wastes_tensor_cores(const Layer& layer);

}  // namespace convrun

#pragma once

#include "variants/common/tensor_cores.h"
#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// Whether three bfloat16 parts hold each of these float32 weights exactly.
bool split_exactly(const Tensor& weights);

// A pass's weights as they lie in local memory: 64 swizzled rows for each tap, block and part.
// `order` gives the channel of each block's rows.
Tensor packed_weights(const TensorCoreWeights& weights, const Pass& pass, const Problem& problem,
                      const Tiling& tiling, const std::vector<int64_t>& order);

// What kernels/nvidia/wgmma/repair.cl needs.
struct PlainWeights {
  std::vector<float> values;
  float smallest_trusted = 0;
};
PlainWeights plain_weights(const Convolution& conv, std::span<const Pass> passes);

}  // namespace convrun::wgmma

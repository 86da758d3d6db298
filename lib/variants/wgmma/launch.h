#pragma once

#include "variants/common/tensor_cores.h"
#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// Adds one pass to the frame's plan: its weights, its tensor maps and its launch.
void add_pass(ConvolutionFrame& frame, const TensorCoreWeights& weights, const Pass& pass,
              const Problem& problem, const Tiling& tiling);

// What multiply() in kernels/nvidia/hopper.cl needs.
void define_columns(Program& program, int64_t columns);

}  // namespace convrun::wgmma

#pragma once

#include "variants/common/streaming.h"
#include "variants/common/tensor_cores.h"
#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// Adds a problem's passes to the frame's plan: their weights, their tensor maps and their launch.
void add_launch(ConvolutionFrame& frame, const TensorCoreWeights& weights,
                std::span<const Pass> passes, const Problem& problem, const Tiling& tiling,
                Streamed streamed, std::optional<BufferRef> prologue);

// What multiply() in kernels/nvidia/hopper.cl needs.
void define_columns(Program& program, int64_t columns);

}  // namespace convrun::wgmma

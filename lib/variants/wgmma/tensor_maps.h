#pragma once

#include "plan/plan.h"
#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

struct LaunchBuffers {
  BufferRef input, operand, output;
};

// The copy engine's descriptions of a launch's tensors, in the order of Tensors::maps in
// kernels/nvidia/wgmma/tiles.cl. The plan's set-up fills in those that the launch uses.
BufferRef add_tensor_maps(Plan& plan, const LaunchBuffers& buffers, const Problem& problem,
                          const Tiling& tiling);

}  // namespace convrun::wgmma

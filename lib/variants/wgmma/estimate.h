#pragma once

#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// Clock cycles of the busiest multiprocessor, where the tensors are in the L2 cache.
double estimate_cycles(const Problem& problem, const Tiling& tiling);

}  // namespace convrun::wgmma

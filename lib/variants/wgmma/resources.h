#pragma once

// How a tiling spends a multiprocessor's registers and local memory. Each function fills in its
// part of the tiling, and says whether that fits.

#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// The most that a warpgroup has room for.
int64_t columns_in_registers(const Problem& problem, const BoxTile& shape);

// Among the staging buffers and the two rings.
bool share_local_memory(const Problem& problem, Tiling& tiling);

bool plan_gathering(const Problem& problem, Tiling& tiling);

}  // namespace convrun::wgmma

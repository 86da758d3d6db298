#pragma once

#include <vector>

#include "variants/variant.h"
#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// The tile shapes that fit all of a layer's passes, fastest first by a model of the hardware.
std::vector<Tuning> search(const std::vector<Problem>& problems, int64_t compute_units);

TileShape shape_of(const Tuning& tuning);

}  // namespace convrun::wgmma

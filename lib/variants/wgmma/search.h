#pragma once

#include <vector>

#include "variants/variant.h"
#include "variants/wgmma/tiling.h"

namespace convrun::wgmma {

// The tile shapes that fit all of a layer's passes, fastest first by a model of the hardware. The
// times are those of the kernel alone.
std::vector<Offer> search(const std::vector<Problem>& problems, const DeviceInfo& device);

BoxTile shape_of(const Tuning& tuning);

}  // namespace convrun::wgmma

#pragma once

#include "variants/chain/tiling.h"

namespace convrun::chain {

// What a link adds to a chain, its barrier included.
double link_us(const Task& task, const Tiling& tiling, const DeviceInfo& device);

}  // namespace convrun::chain

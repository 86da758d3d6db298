#pragma once

#include "variants/common/map_launch.h"

namespace convrun::primitives {

// It follows a view only of the cells, and only if they are its rows.
void add_lookup(Plan& plan, const Layer& layer, const LayerBuffers& buffers,
                const DeviceInfo& device);

}  // namespace convrun::primitives

#pragma once

#include "ops/requests.h"

namespace convrun {

// The first `spatial_rank` axes give an output size or a scale.
Layer make_resize(const Request& request, Resize resize, double fill);

}  // namespace convrun

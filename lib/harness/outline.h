#pragma once

#include <vector>

#include "harness/result.h"
#include "harness/selection.h"

namespace convrun {

// What is known of each entry without a device, in its model's own layout. One that cannot be
// loaded has an error.
std::vector<LayerResult> outline_rows(const Batch& batch);

}  // namespace convrun

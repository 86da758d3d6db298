#pragma once

#include "ops/layer.h"

namespace convrun {

// Whether a map can follow a result of this signature in registers. An epilogue reads that result
// and at most one more tensor of the same shape, and holds its constants by channel.
bool fits_an_epilogue(const Layer& map, const Signature& result);

}  // namespace convrun

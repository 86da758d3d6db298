#pragma once

#include "ops/layer.h"
#include "ops/op.h"
#include "ops/request.h"

namespace convrun {

// Of the last two axes. The axes before them are the same in both inputs, or all 1 in either.
Layer make_matmul(const Request& request);
Layer read_matmul(LayerReader& reader);
Op matmul_op();

}  // namespace convrun

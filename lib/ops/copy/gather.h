#pragma once

#include "ops/op.h"

namespace convrun {

// These cells of one axis, in this order. A negative one counts from the end.
Layer make_gather(const Request& request, int64_t axis, const std::vector<int64_t>& indices);
Layer read_gather(LayerReader& reader);
Op gather_op(int64_t axis, const std::vector<int64_t>& indices);

}  // namespace convrun

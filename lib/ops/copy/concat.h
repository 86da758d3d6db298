#pragma once

#include <vector>

#include "ops/op.h"

namespace convrun {

// The request's own input is the first of `inputs`.
Layer make_concat(const Request& request, const std::vector<TensorInfo>& inputs, int64_t axis);

Layer read_concat(LayerReader& reader);
Op concat_op(int64_t axis);

}  // namespace convrun

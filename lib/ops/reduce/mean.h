#pragma once

#include <vector>

#include "ops/op.h"

namespace convrun {

Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes);

Layer read_mean(LayerReader& reader);
Op mean_op(const std::vector<int64_t>& axes, bool keep_axes);

}  // namespace convrun

#pragma once

#include <vector>

#include "ops/op.h"

namespace convrun {

Layer make_transpose(const Request& request, const std::vector<int64_t>& order);

Layer read_transpose(LayerReader& reader);
Op transpose_op(const std::vector<int64_t>& order);

}  // namespace convrun

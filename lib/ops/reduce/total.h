#pragma once

#include "ops/op.h"

namespace convrun {

// What joins two members.
Arithmetic arithmetic_of(Total total);

Layer make_total(const Request& request, Total total, const std::vector<int64_t>& axes,
                 bool keep_axes);
Layer read_total(LayerReader& reader, Total total);
Op total_op(Total total, const std::vector<int64_t>& axes, bool keep_axes);

}  // namespace convrun

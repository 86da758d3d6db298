#pragma once

#include "ops/op.h"

namespace convrun {

Layer make_softmax(const Request& request, int64_t axis, float beta);

Layer read_softmax(LayerReader& reader);
Op softmax_op(int64_t axis, float beta);

}  // namespace convrun

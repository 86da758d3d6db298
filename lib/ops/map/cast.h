#pragma once

#include "ops/op.h"

namespace convrun {

// To the request's output type.
Layer make_cast(const Request& request);
Layer read_cast(LayerReader& reader);
Op cast_op();

}  // namespace convrun

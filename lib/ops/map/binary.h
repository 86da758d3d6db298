#pragma once

#include "ops/requests.h"

namespace convrun {

// The request's own input is the first.
Layer make_binary(const Request& request, const TensorInfo& second, Binary binary);

Shape broadcast_shape(Shape first, Shape second);

}  // namespace convrun

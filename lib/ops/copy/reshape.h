#pragma once

#include "ops/requests.h"

namespace convrun {

// One size may be -1.
Layer make_reshape(const Request& request, Shape shape);

// The shape with its -1, if any, worked out.
Shape filled_shape(Shape shape, int64_t elements);

}  // namespace convrun

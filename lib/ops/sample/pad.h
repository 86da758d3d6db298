#pragma once

#include "ops/requests.h"

namespace convrun {

// `value` is a real one, even for an 8-bit tensor.
Layer make_pad(const Request& request, const Shape& before, const Shape& after, Border border,
               double value);

}  // namespace convrun

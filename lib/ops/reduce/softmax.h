#pragma once

#include "ops/requests.h"

namespace convrun {

Layer make_softmax(const Request& request, int64_t axis, float beta);

}  // namespace convrun

#pragma once

#include <vector>

#include "ops/requests.h"

namespace convrun {

Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes);

}  // namespace convrun

#pragma once

#include <vector>

#include "ops/requests.h"

namespace convrun {

Layer make_transpose(const Request& request, const std::vector<int64_t>& order);

}  // namespace convrun

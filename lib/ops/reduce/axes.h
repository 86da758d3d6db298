#pragma once

#include <string>
#include <vector>

#include "config/field.h"
#include "ops/request.h"

namespace convrun {

// The groups that differ along these axes. Errors name `key`.
Groups groups_along(const Shape& shape, const std::vector<int64_t>& axes, const std::string& key);

// With one element for each of those groups.
Shape reduced_shape(const Shape& shape, const std::vector<int64_t>& axes, bool keep_axes);

// An absent field gives all but the batch and the channels.
std::vector<int64_t> read_axes(const Field& field, const Request& request);

}  // namespace convrun

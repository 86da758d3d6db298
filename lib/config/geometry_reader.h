#pragma once

#include "config/field.h"
#include "ops/requests.h"

namespace convrun {

// A number, or one for each spatial axis. An absent field gives `smallest`.
std::array<int64_t, 3> read_per_axis(const Field& field, size_t rank, int64_t smallest);

Padding read_padding(const Field& field, size_t rank);

}  // namespace convrun

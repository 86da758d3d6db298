#pragma once

#include "ops/copy/slice.h"

namespace convrun {

// Each run of evenly spaced indices is a piece of the copy, and so a launch.
inline constexpr size_t kMostGatheredRuns = 1024;
std::vector<Cells> runs_of(const std::vector<int64_t>& indices, int64_t size);

// These cells of one axis, in this order. A negative one counts from the end.
Layer make_gather(const Request& request, int64_t axis, const std::vector<int64_t>& indices);
Layer read_gather(LayerReader& reader);
Op gather_op(int64_t axis, const std::vector<int64_t>& indices);

}  // namespace convrun

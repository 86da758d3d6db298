#pragma once

// The start of a report's row: all that is known before its step runs.

#include <vector>

#include "harness/job.h"

namespace convrun {

LayerResult row_for(const Entry& entry);
LayerResult row_for(const Member& member);
// Of a fused step: its last layer's, with the inputs, work and notes of all.
LayerResult row_for(const std::vector<const Member*>& covered, const Layer& fused);

}  // namespace convrun

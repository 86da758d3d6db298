#pragma once

// The model of --against.

#include "harness/runner.h"
#include "models/model.h"

namespace convrun {

// Returns the second model's options, and may change the first's, so that both get the same real
// values. Each reads the input files itself where that does it.
ModelOptions share_inputs(const Path& first, ModelOptions& options, const Path& second);

// Runs `other` now, and keeps its paired tensors, which the watchers then compare with.
Unpaired watch_against(Batch other, Backend& backend, const Batch& batch,
                       const std::vector<Part>& parts, OutputOptions& options);

}  // namespace convrun

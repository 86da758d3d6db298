#pragma once

#include <functional>

#include "harness/backend.h"
#include "harness/outputs.h"
#include "harness/selection.h"

namespace convrun {

struct RunOptions {
  OutputOptions outputs;
  bool dry_run = false;
};

// Takes each reported layer as it ends, and says whether to go on.
using ResultSink = std::function<bool(LayerResult)>;

// Runs the entries that have a part. A layer's failure is its result, and fails only the layers
// that need its output. A tensor is freed after its last use.
void run_batch(Batch batch, const std::vector<Part>& parts, Backend& backend,
               const RunOptions& options, FileClaims claims, const ResultSink& sink);

}  // namespace convrun

#pragma once

#include <functional>

#include "harness/backend.h"
#include "harness/outputs.h"
#include "harness/selection.h"

namespace convrun {

struct RunOptions {
  OutputOptions outputs;
  bool dry_run = false;
  bool fuse = false;
  bool strict = false;
  bool isolates = false;  // layers read their inputs from --expect-dir
  // Without `fuse`: whether each network is also timed, fused, after its layers.
  bool times_networks = false;
};

// Each takes a result as it ends, and says whether to go on.
struct ResultSinks {
  std::function<bool(LayerResult)> layer;
  std::function<bool(NetworkResult)> network;
};

// Runs the entries that have a part. A layer's failure is its result, and fails only the layers
// that need its output. A tensor is freed after its last use. `stems` are the batch's file_stems().
void run_batch(Batch batch, const std::vector<Part>& parts, const std::vector<std::string>& stems,
               Backend& backend, const RunOptions& options, FileClaims claims,
               const ResultSinks& sinks);

}  // namespace convrun

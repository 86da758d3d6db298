#pragma once

#include "harness/outputs.h"

namespace convrun {

struct TopRequest {
  int64_t count = 0;
  std::vector<std::string> labels;  // or none
};

// Has each file's first output list its largest values. The request must outlive the run.
void watch_top_scores(const TopRequest& request, const Batch& batch, const std::vector<Part>& parts,
                      OutputOptions& options);

}  // namespace convrun

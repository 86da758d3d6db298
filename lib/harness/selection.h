#pragma once

#include <string>
#include <vector>

#include "config/batch.h"
#include "core/disjoint_sets.h"

namespace convrun {

struct Selection {
  std::vector<std::string> filters;  // globs; a layer needs to match one
  std::string shard;                 // "I/N", with I from 1 to N
};

enum class Part { skipped, feeds_another, selected };

// The entries that tensors join.
DisjointSets chains_of(const Batch& batch);

// Each entry's part in the run. A filter that matches nothing is an error.
std::vector<Part> select_entries(const Batch& batch, const Selection& selection);

// For each entry, its name made safe, short and distinct as a file's stem. It does not depend on
// the selection, so the shards of a run agree.
std::vector<std::string> file_stems(const Batch& batch);
std::vector<std::string> file_stems(const std::vector<std::string>& names);

}  // namespace convrun

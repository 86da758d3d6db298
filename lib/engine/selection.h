#pragma once

#include <string>
#include <vector>

#include "ops/graph.h"

namespace convrun {

struct Selection {
  std::vector<std::string> filters;  // globs; a layer needs to match one
  std::string shard;                 // "I/N", with I from 1 to N
};

enum class Part { skipped, feeds_another, selected };

// Each node's part in the run. A filter that matches nothing is an error.
std::vector<Part> select_nodes(const Graph& graph, const Selection& selection);

// For each node, its name made safe, short and distinct as a file's stem. It does not depend on
// the selection, so the shards of a run agree.
std::vector<std::string> file_stems(const Graph& graph);

}  // namespace convrun

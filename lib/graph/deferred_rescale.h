#pragma once

#include <optional>

#include "graph/graph.h"

namespace convrun {

// An 8-bit concat of channels that has to rescale cannot be a view, unless the map or the prologue
// that alone reads it rescales instead. Gives that reader's layer, with those steps in front.
std::optional<Layer> rescaling_reader(const Graph& graph, NodeId concat);

}  // namespace convrun

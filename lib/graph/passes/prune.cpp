#include <algorithm>

#include "graph/passes.h"

namespace convrun {

void prune(Graph& graph) {
  const auto is_needed = [&](ValueId id) {
    return graph.value(id).is_kept || !graph.value(id).consumers.empty();
  };
  for (const NodeId id : graph.nodes_backwards()) {
    if (std::ranges::none_of(graph.node(id).outputs, is_needed)) graph.remove(id, std::nullopt);
  }
}

}  // namespace convrun

#pragma once

// Rewrites that change no kept value. Each has a file in graph/passes/.

#include <functional>

#include "graph/graph.h"

namespace convrun {

// Removes the nodes that no kept value needs.
void prune(Graph& graph);

// Computes the nodes whose inputs are all constants, and moves broadcast constants into their maps.
void fold_constants(Graph& graph);

// Puts channels last between channels-first convolutions, and lets a convolution read through the
// transposition before it.
void choose_layouts(Graph& graph);

// pad -> convolution, and pad -> pool: the window reads its own padding.
void fuse_pads(Graph& graph);

// map -> map: one list of steps. It takes in the means of its own rows, so a norm is one map.
void fuse_maps(Graph& graph);

// convolution -> reshape -> map: where the channels stay last, the convolution takes the new shape.
void fuse_reshapes(Graph& graph);

// convolution -> map: the map's steps become the epilogue.
void fuse_epilogues(Graph& graph);

// convolution -> 8-bit concat with another scale: the epilogue rescales, so the concat only joins.
void fuse_rescales(Graph& graph);

// convolutions -> copies that shuffle their channels: the results lie side by side in one tensor,
// and each reader looks up its own channels there.
void fuse_shuffles(Graph& graph);

// map or lookup -> convolution: one that treats all of an image's pixels alike becomes the
// prologue.
void fuse_prologues(Graph& graph);

// 1x1 convolution -> depthwise convolution: the first becomes the prologue. Few kernels take that,
// so `is_faster` is asked about each layer that would come of it.
using IsFaster = std::function<bool(const Layer&)>;
void fuse_expansions(Graph& graph, const IsFaster& is_faster);

// map -> map, where later nodes also read what lies between: that becomes a side output.
void fuse_shared_maps(Graph& graph);

// Makes reshapes and slices views of their inputs, and the inputs of a concat views of its output.
void place_views(Graph& graph);

// All of them, in this order.
inline void optimise(Graph& graph, const IsFaster& expansion_is_faster) {
  for (const auto pass :
       {prune, fold_constants, choose_layouts, fuse_pads, fuse_maps, fuse_reshapes, fuse_epilogues,
        fuse_rescales, fuse_shuffles, fuse_prologues}) {
    pass(graph);
  }
  fuse_expansions(graph, expansion_is_faster);
  fuse_shared_maps(graph);
  place_views(graph);
}

// As for a device that takes no expansions.
inline void optimise(Graph& graph) {
  optimise(graph, [](const Layer& /*layer*/) { return false; });
}

}  // namespace convrun

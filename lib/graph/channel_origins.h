#pragma once

// Follows channels through copies that leave every element in its image and at its pixel.

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "numerics/byte_mapping.h"

namespace convrun {

struct ChannelOrigin {
  ValueId value = 0;
  int64_t channel = 0;
  std::optional<ByteTable> table = std::nullopt;  // of all the rescales on its way
};

// A tensor as [image][pixel][channel] or as [image][channel][pixel], whatever its shape says.
struct TracedChannels {
  int64_t images = 1;
  int64_t pixels = 1;
  bool are_first = false;
  std::vector<ChannelOrigin> origins;  // one for each channel
  bool are_reordered = false;          // by the last copy, within one of its pieces
};

// Of a tensor whose channels are last.
TracedChannels own_channels(ValueId value, const Shape& shape);

// Of the layer's output. Nothing unless it is such a copy.
std::optional<TracedChannels> traced_through(const Layer& layer,
                                             const std::vector<const TracedChannels*>& inputs);

}  // namespace convrun

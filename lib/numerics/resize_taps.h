#pragma once

#include <vector>

#include "ops/layer.h"

namespace convrun {

// What each output cell along one axis of a resize reads: `count` input cells, with their weights.
struct ResizeTaps {
  int64_t count = 1;
  std::vector<int32_t> cells;  // -1 outside a crop
  std::vector<float> weights;
};

ResizeTaps resize_taps(const Layer& layer, size_t axis);

// Whether it is TensorFlow Lite's int8 rule, whose weights are whole 1024ths and whose sums are
// exact. The other 8-bit rule sums in float32.
bool resizes_in_integers(const Layer& layer);

}  // namespace convrun

#pragma once

#include <vector>

#include "common/arguments.h"
#include "ops/layer.h"

namespace convrun {

struct Tap {
  int z, y, x;    // input cells from the pass's first tap
  int64_t index;  // among the layer's taps, or -1 for a tap that has no weights
};

// A forward convolution that fills some of a layer's output pixels.
struct Pass {
  Geometry geometry;
  std::vector<Tap> taps;  // x runs fastest
};

// The input cells under so many neighbouring outputs' windows.
constexpr int64_t span_of(const PassAxis& axis, int64_t outputs = 1) {
  return span_of(Axis{axis.input, axis.output, axis.taps, axis.stride, axis.dilation}, outputs);
}

// One pass for most layers. A transposed convolution has one for each remainder of its strides,
// with only the taps that reach those outputs, so no inserted zero is ever multiplied.
//
// Where there are more remainders than kMostDisjointPasses, those that no tap reaches get no pass.
// A first one writes the bias to every output instead, so the passes must then run in order.
std::vector<Pass> passes_of(const Layer& layer);
inline constexpr int64_t kMostDisjointPasses = 16;

// The one that an estimate takes for all.
const Pass& typical_pass(const std::vector<Pass>& passes);

}  // namespace convrun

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

// How a resize blends its taps. docs/ops.md has the formulas.
enum class ResizeRule {
  rounded_floats,   // TensorFlow Lite's for uint8, and for all that no framework has a rule for
  onnx_floats,      // ONNX Runtime's, which truncates; float32 takes its sums too
  exact_ties_away,  // TensorFlow Lite's for int8 and int16, with weights in 1024ths
  exact_ties_up     // XNNPACK's, with weights in 2048ths
};

ResizeRule resize_rule(const Layer& layer);

}  // namespace convrun

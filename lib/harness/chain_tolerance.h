#pragma once

#include "compare/comparison.h"
#include "ops/layer.h"

namespace convrun {

// The tolerance of a fused step's output against the reference. The layers before the last may each
// be off by their own tolerance, and no one sees their outputs.
class ChainTolerance {
 public:
  // Takes each earlier layer, with what the reference made of it.
  void pass_through(const Layer& layer, const Tensor& output);
  [[nodiscard]] Tolerance tolerance_of(const Layer& last, const Tensor& expected) const;

 private:
  double inherited_ = 0;  // the largest error that an earlier float may have
};

}  // namespace convrun

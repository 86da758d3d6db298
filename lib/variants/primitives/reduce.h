#pragma once

#include "variants/primitives/vectors.h"

namespace convrun::primitives {

// A reduction with one output for each group, by its names in kernels/primitives/: a fold of
// folds.cl, and a function of reduce.cl that makes the output from its total.
struct Folding {
  std::string_view fold;
  std::string_view finish;

  bool operator==(const Folding&) const = default;
};

inline constexpr Folding kMeanFolding{"FOLD_SUM", "finish_mean"};
inline constexpr Folding kLargestFolding{"FOLD_LARGEST", "finish_total"};

Plan plan_folding(const Folding& folding, const Groups& groups, const Activation& clamp,
                  const Layer& layer, const DeviceInfo& device);

Plan plan_softmax(const Softmax& softmax, const Groups& groups, const Layer& layer,
                  const DeviceInfo& device);

}  // namespace convrun::primitives

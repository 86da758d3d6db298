#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compare/comparison.h"

namespace convrun {

// What is known of where the actual tensor came from. Two files alone have none of it.
struct Provenance {
  const Layer* layer = nullptr;
  // The same layer's output under another convention.
  std::function<Tensor(Rounding)> recompute;
};

// A guess, for a file, which does not say.
size_t likely_channel_axis(const Shape& shape);

// The likely causes of a mismatch. A cause is named only where the differences fit it, and
// chance alone would rarely make them.
std::vector<std::string> diagnose(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                                  const Provenance& provenance = {});

}  // namespace convrun

#pragma once

// The window: each output comes from a box of its own channel, which slides over the input.

#include "ops/convolution/convolution.h"
#include "ops/map/activation.h"
#include "ops/volume.h"

namespace convrun {

struct PoolAxis : Axis {
  // The cells that an average divides by: the input's, and perhaps its padding.
  IntegerRange counted;

  // How many taps of an output's window lie on these cells.
  [[nodiscard]] int64_t taps_on(IntegerRange cells, int64_t position) const;
};

enum class Reduction { max, average };

struct Window : Volume<PoolAxis> {
  Reduction reduction = Reduction::max;
  Activation clamp;
};

}  // namespace convrun

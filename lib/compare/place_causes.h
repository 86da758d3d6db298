#pragma once

// Causes that show in where the differences lie.

#include "compare/mismatch.h"

namespace convrun {

// Takes tensors of any shapes.
Cause swapped_layout(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

// `conv` tells how far padding reaches, and may be null.
Cause borders(const Mismatch& mismatch, size_t channel_axis, const Convolution* conv);

Cause last_channels(const Mismatch& mismatch, size_t channel_axis);

}  // namespace convrun

#pragma once

// Causes that show in how the values differ.

#include <functional>

#include "compare/mismatch.h"

namespace convrun {

// Of integers only.
bool is_off_by_one(const Mismatch& mismatch);

// `recompute` gives the layer's output under a convention.
Cause other_rounding(const Mismatch& mismatch, const Layer& layer,
                     const std::function<Tensor(Rounding)>& recompute);

Cause constant_offset(const Mismatch& mismatch);
Cause offset_by_channel(const Mismatch& mismatch, size_t channel_axis);

// One side is the other, clamped.
Cause clamping(const Mismatch& mismatch);
// One side saturates at its type's limits, and the other does something else there.
Cause overflow(const Mismatch& mismatch);

}  // namespace convrun

#pragma once

#include "core/tensor.h"

namespace convrun {

// The magnitude that a default tolerance is relative to: the largest finite one, leaving out masks
// and other huge values that stand far above the rest.
double golden_scale(const Tensor& golden);

}  // namespace convrun

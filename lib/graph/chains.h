#pragma once

// What limits a chain of fused steps.

#include "ops/layer.h"

namespace convrun {

// Whether its steps and tensors fit a kernel's registers and arguments.
bool is_short(const Map& map, size_t inputs);

// Whether a device gives the reference's very bits. Sums of floats, quotients and most functions
// may differ in the last place.
bool is_exact(const MapStep& step);
bool is_exact(const Layer& layer);

// Quantizing an inexact float can go either way next to a tie. That must be a chain's last step,
// so that --check can allow one step of difference, and no more. Nor does a chain round or compare
// such a float.
bool hides_a_tie(const Map& map, bool starts_inexact);

}  // namespace convrun

#pragma once

// Hybrid layers have float inputs and 8-bit weights.

#include "models/formulas.h"

namespace convrun {

// As floats. The stored ones are int8 whatever the file calls them, and have no zero point.
Tensor hybrid_weights(Operand weights);

// The real values of what the inputs are quantized to, over their range along some axes.
Operand as_if_quantized(Formulas formulas, const Operand& x, const std::vector<int64_t>& axes,
                        bool is_asymmetric);

}  // namespace convrun

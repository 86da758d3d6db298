#pragma once

// A model's weights and geometry, as a convolution's request takes them.

#include "models/operand.h"
#include "ops/convolution/request.h"

namespace convrun {

// Stored values, with the operand's scales if they are 8-bit.
void set_weights(ConvolutionRequest& conv, const Operand& weights, const Tensor& stored);

// Cuts or extends one axis of a transposed convolution, whose taps reach `reached` cells.
void set_transposed_axis(ConvolutionRequest& conv, size_t axis, int64_t reached, int64_t pad_before,
                         int64_t output);

}  // namespace convrun

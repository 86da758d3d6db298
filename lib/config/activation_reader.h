#pragma once

#include "config/tensor_reader.h"
#include "ops/activation.h"

namespace convrun {

// A name, or {"type": NAME, ...}. An absent field is the identity.
Activation read_activation(const Field& field, TensorReader& tensors, bool fused);

// The `input_scale` and `input_zero_point` of a fused one.
Quantization read_activation_input(const Field& field);

}  // namespace convrun

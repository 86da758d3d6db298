#pragma once

#include "config/tensor_reader.h"
#include "ops/map/activation.h"

namespace convrun {

class KeyWriter;

// A name, or {"type": NAME, ...}. An absent field is the identity.
Activation read_activation(const Field& field, TensorReader& tensors, bool fused);

void write_activation(KeyWriter& keys, const Activation& activation);
// Nothing for the identity.
void write_fused_activation(KeyWriter& keys, const Activation& activation);

// The `input_scale` and `input_zero_point` of a fused one.
Quantization read_activation_input(const Field& field);

}  // namespace convrun

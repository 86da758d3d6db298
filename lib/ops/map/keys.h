#pragma once

#include "ops/op.h"

namespace convrun {

Layer read_activation_layer(LayerReader& reader);
Op activation_op(const Activation& activation);

Layer read_quantize(LayerReader& reader);
Op quantize_op();

Layer read_dequantize(LayerReader& reader);
Op dequantize_op();

// No model has one.
Layer read_requantize(LayerReader& reader);

}  // namespace convrun

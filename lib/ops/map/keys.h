#pragma once

#include "numerics/fixed_point.h"
#include "ops/op.h"

namespace convrun {

Layer read_activation_layer(LayerReader& reader);
Op activation_op(const Activation& activation);

Layer read_quantize(LayerReader& reader);
Op quantize_op();

Layer read_dequantize(LayerReader& reader);
Op dequantize_op();

Layer read_requantize(LayerReader& reader);
// The fixed_point stage, with one multiplier.
Op requantize_op(FixedPoint scale, int32_t offset);

}  // namespace convrun

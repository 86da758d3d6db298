#pragma once

#include "ops/convolution/request.h"
#include "ops/op.h"

namespace convrun {

// A fully connected layer has the spatial rank 0.
Layer read_convolution(LayerReader& reader, ConvolutionKind kind, size_t spatial_rank);
Op convolution_op(const ConvolutionRequest& conv, size_t spatial_rank);

}  // namespace convrun

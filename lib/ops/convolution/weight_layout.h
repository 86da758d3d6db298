#pragma once

#include <string>

#include "ops/convolution/request.h"

namespace convrun {

// Such as "ohwi": what the weights' axes are when the layer does not say.
std::string default_weight_layout(ConvolutionKind kind, size_t spatial_rank, bool channels_first);

// The weights as Convolution::weights holds them, but with only `spatial_rank` spatial axes.
Tensor canonical_weights(const Request& request, const ConvolutionRequest& convolution);

// The input channels that these weights take, or 0 where they alone do not tell.
int64_t channels_taken(const Request& request, const ConvolutionRequest& convolution);

}  // namespace convrun

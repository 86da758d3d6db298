#pragma once

// What a user should hear of a convolution's weights. The notes are empty where all is well.

#include <string>

#include "ops/convolution/request.h"

namespace convrun {

// As make_convolution(). Where the weights do not fit, its error names layouts in which they would.
Layer make_or_suggest_layouts(const Request& request, const ConvolutionRequest& conv);

// For weights of no stated layout, which may be in PyTorch's order.
std::string ambiguity_note(const Request& request, ConvolutionRequest conv);

std::string overflow_warning(const Tensor& given_weights, const Layer& layer);

}  // namespace convrun

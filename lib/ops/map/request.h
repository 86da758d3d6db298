#pragma once

#include "ops/request.h"

namespace convrun {

Layer make_activation(const Request& request, Activation activation);
Layer make_quantize(const Request& request);
Layer make_dequantize(const Request& request);
// Bounds that are not given are the output type's.
Layer make_requantize(const Request& request, Requantize requantize, std::optional<int64_t> min,
                      std::optional<int64_t> max);

}  // namespace convrun

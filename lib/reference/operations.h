#pragma once

// One overload for each alternative of Operation.

#include <vector>

#include "ops/layer.h"

namespace convrun::reference {

using Inputs = std::vector<Tensor>;

Tensor compute(const Convolution& conv, const Layer& layer, const Inputs& inputs);
Tensor compute(const Activation& activation, const Layer& layer, const Inputs& inputs);
Tensor compute(const Requantize& requantize, const Layer& layer, const Inputs& inputs);
Tensor compute(const Quantize& quantize, const Layer& layer, const Inputs& inputs);
Tensor compute(const Dequantize& dequantize, const Layer& layer, const Inputs& inputs);
Tensor compute(const Binary& binary, const Layer& layer, const Inputs& inputs);
Tensor compute(const Pooling& pooling, const Layer& layer, const Inputs& inputs);
Tensor compute(const Softmax& softmax, const Layer& layer, const Inputs& inputs);
Tensor compute(const Concat& concat, const Layer& layer, const Inputs& inputs);
Tensor compute(const Pad& pad, const Layer& layer, const Inputs& inputs);
Tensor compute(const Transpose& transpose, const Layer& layer, const Inputs& inputs);
Tensor compute(const Resize& resize, const Layer& layer, const Inputs& inputs);

}  // namespace convrun::reference

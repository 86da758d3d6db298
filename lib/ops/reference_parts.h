#pragma once

// One overload for each alternative of Operation.

#include <vector>

#include "ops/layer.h"

namespace convrun::reference {

using Inputs = std::vector<Tensor>;

Tensor compute(const Convolution& conv, const Layer& layer, const Inputs& inputs);
Tensor compute(const Map& map, const Layer& layer, const Inputs& inputs);
Tensor compute(const Copy& copy, const Layer& layer, const Inputs& inputs);
Tensor compute(const Window& window, const Layer& layer, const Inputs& inputs);
Tensor compute(const Reduce& reduce, const Layer& layer, const Inputs& inputs);
Tensor compute(const Sample& sample, const Layer& layer, const Inputs& inputs);
Tensor compute(const Product& product, const Layer& layer, const Inputs& inputs);
Tensor compute(const Lookup& lookup, const Layer& layer, const Inputs& inputs);

// The output, and then the side outputs.
std::vector<Tensor> compute_steps(const Map& map, const Inputs& inputs);

}  // namespace convrun::reference

#pragma once

// Plain loops in double and int64: the standard that every kernel is held to.

#include <vector>

#include "ops/layer.h"

namespace convrun {

Tensor run_reference(const Layer& layer, const std::vector<Tensor>& inputs);
// With its side outputs after it.
std::vector<Tensor> reference_outputs(const Layer& layer, const std::vector<Tensor>& inputs);

}  // namespace convrun

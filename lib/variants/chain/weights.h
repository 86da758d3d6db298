#pragma once

#include "variants/chain/task.h"

namespace convrun::chain {

// As kernels/nvidia/chain/product.cl or window.cl reads them. Column i is channel order[i], or
// zeros for -1.
Tensor packed_weights(const Task& task, const std::vector<int64_t>& order);

}  // namespace convrun::chain

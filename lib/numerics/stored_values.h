#pragma once

#include "core/tensor.h"
#include "core/tensor_info.h"
#include "ops/rounding.h"

namespace convrun {

// Real values in a tensor's type: quantized where it has a scale, and else converted.
Tensor stored_values(const Tensor& reals, const TensorInfo& info, Rounding rounding);

}  // namespace convrun

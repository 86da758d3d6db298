#pragma once

#include "core/tensor.h"
#include "core/tensor_info.h"

namespace convrun {

// Dequantized to float32 if it has a scale, and else as it is.
Tensor real_values_of(const Tensor& stored, Quantization quantization);

// An empty order changes nothing.
Tensor in_file_order(const Tensor& tensor, const std::vector<size_t>& order);

}  // namespace convrun

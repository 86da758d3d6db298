#pragma once

#include <vector>

#include "harness/selftest/random_layers.h"

namespace convrun {

inline constexpr std::array kKernelTypes{DType::float32, DType::float16, DType::bfloat16,
                                         DType::uint8,   DType::int8,    DType::int16};

// One layer for each family of variants: ordinary, thin input, thin output and depthwise.
std::vector<ConvolutionSpec> convolution_families(DType dtype);

// The largest sums that bytes can give, as int32: every input is 255, and every weight 255 or -128.
Trial extreme_bytes_trial(ConvolutionSpec spec, DType weights);

// The layer of a config that names no files.
Trial json_trial(const std::string& config);

// Small layers that between them reach every kernel that is no convolution.
std::vector<Trial> trials_of_other_ops();

}  // namespace convrun

#pragma once

// Checks that several kinds of layer share.

#include <initializer_list>
#include <string>

#include "ops/requests.h"

namespace convrun {

// A layer with the request's input and rounding, and an output of the input's shape.
Layer start_layer(const Request& request, DType default_output);

void require_dtype(DType dtype, std::initializer_list<DType> allowed, const std::string& key);
void require_scale(const Quantization& quantization, const std::string& key);
void check_zero_point(int64_t zero_point, DType dtype, const std::string& key);

// An 8-bit output without a scale of its own takes the input's quantization. Where only the
// signedness changes, the zero point moves with the type, so that the real range stays.
void inherit_quantization(const Request& request, TensorInfo& output);

// Checks a list that has one value, or one for each channel.
void check_per_channel(size_t count, int64_t channels, const std::string& key);

}  // namespace convrun

#pragma once

// Checks that several kinds of layer share.

#include <string>
#include <vector>

#include "ops/request.h"

namespace convrun {

// A layer with the request's input and rounding, and an output of the input's shape.
Layer start_layer(const Request& request, DType default_output);

void require_dtype(DType dtype, const std::vector<DType>& allowed, const std::string& key);
void require_dtype(DType dtype, DTypeTest is_allowed, const std::string& key);
void require_scale(const Quantization& quantization, const std::string& key);
void check_zero_point(int64_t zero_point, DType dtype, const std::string& key);

// A quantized output without a scale of its own takes the input's quantization. Where only the
// signedness changes, the zero point moves with the type, so that the real range stays.
void inherit_quantization(const Request& request, TensorInfo& output);

// These word their errors as a config's reader does, for the values that a model gives.
int64_t checked_integer(int64_t value, IntegerRange range, const std::string& key);
void check_integers(const std::vector<int64_t>& values, IntegerRange range, const std::string& key);
void require_finite(float value, const std::string& key);
float checked_scale(double scale, const std::string& key);
template <typename Value>
Value checked_name(const Names<Value>& names, const std::string& word, const std::string& key) {
  try {
    return names.parse(word);
  } catch (const Error& error) {
    throw error.at(key, '"' + word + '"');
  }
}

// Checks a list that has one value, or one for each channel.
void check_per_channel(size_t count, int64_t channels, const std::string& key);

// For layers that compute: floats stay floats, and quantized values stay in their type.
Layer start_computing(const Request& request);
// For layers whose outputs are on the input's own scale.
Layer start_keeping(const Request& request);
// Once the output has its shape.
Layer finish_layer(Layer layer, Operation operation, const Request& request);

void require_clamp(const Activation& activation);
void check_extent(int64_t cells, const std::string& key);
// Of the input at `index`, against the first.
void check_partner(const TensorInfo& first, const TensorInfo& other, size_t index);

size_t first_spatial_axis(const Request& request);
// A real value as one element of the input's type and scale.
Tensor stored_value(const Request& request, double real, const std::string& key);

// A negative axis counts from the end.
size_t checked_axis(int64_t axis, size_t rank, const std::string& key = "axis");

}  // namespace convrun

#pragma once

// What the connectors' make_ functions share.

#include <string>

#include "ops/connector_requests.h"
#include "ops/validation.h"

namespace convrun {

// For layers that compute: floats stay floats, and 8-bit values stay in their type.
Layer start_computing(const Request& request);
// For layers whose outputs are on the input's own scale.
Layer start_keeping(const Request& request);
// Once the output has its shape.
Layer finish_connector(Layer layer, Operation operation, const Request& request);

void require_clamp(const Activation& activation);
void check_extent(int64_t cells, const std::string& key);
// Of the input at `index`, against the first.
void check_partner(const TensorInfo& first, const TensorInfo& other, size_t index);

size_t first_spatial_axis(const Request& request);
// A real value as one element of the input's type and scale.
Tensor stored_value(const Request& request, double real, const std::string& key);

}  // namespace convrun

#pragma once

// The keys that convolutions and pools share.

#include "config/field.h"
#include "ops/geometry.h"

namespace convrun {

class KeyWriter;

// A number, or one for each spatial axis. An absent field gives `smallest`.
PerAxis read_per_axis(const Field& field, size_t rank, int64_t smallest);
void write_per_axis(KeyWriter& keys, const std::string& key, const PerAxis& values, size_t rank);

Padding read_padding(const Field& field, size_t rank);
void write_padding(KeyWriter& keys, const Padding& padding, size_t rank);

}  // namespace convrun

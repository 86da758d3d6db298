#pragma once

// What kernels need for the steps on bytes that no single table of 256 describes.

#include <optional>
#include <vector>

#include "numerics/byte_mapping.h"
#include "ops/map/map.h"

namespace convrun {

// The byte that a binary step gives, at 256 times its first byte plus its second.
using PairTable = std::vector<uint8_t>;
PairTable pair_table(const MapStep& step);

// The factors of add_bytes() or multiply_bytes() in kernels/common/steps.cl.
struct Blend {
  bool multiplies = false;
  float first = 0, second = 0;
  IntegerRange bounds;
  bool lists_ties = false;  // it is right only with nearest_or_listed()
};

// Factors that give the whole table exactly, or else all of it but the near ties. They spare a GPU
// scattered reads of 64 KiB, whatever the convention's own rule.
std::optional<Blend> blend_for(const MapStep& step, const PairTable& pairs);

// A PReLU has a table for each distinct slope. `starts` has the slope's shape.
struct SlopeTables {
  std::vector<uint8_t> tables;
  Tensor starts;
};
SlopeTables slope_tables(const MapStep& step);

}  // namespace convrun

#include <algorithm>
#include <cstring>

#include "ops/reference_parts.h"

namespace convrun::reference {

Tensor compute(const Lookup& lookup, const Layer& layer, const Inputs& inputs) {
  Tensor output(layer.output.dtype, layer.output.shape);
  const int64_t run = lookup.inner * size_of(output.dtype());
  std::byte* const target = output.writable_bytes().data();
  for (int64_t i = 0; i < lookup.outer * lookup.indices; ++i) {
    const int64_t index = inputs[1].integer_at(i % lookup.indices);
    const int64_t cell =
        std::clamp<int64_t>(index < 0 ? index + lookup.cells : index, 0, lookup.cells - 1);
    const int64_t from = i / lookup.indices * lookup.cells + cell;
    std::memcpy(target + i * run, inputs[0].bytes().data() + from * run, run);
    if (lookup.tables.empty()) continue;
    for (std::byte& byte : std::span(target + i * run, run))
      byte = lookup.tables.bytes()[i % lookup.indices * 256 + std::to_integer<int>(byte)];
  }
  return output;
}

}  // namespace convrun::reference

#pragma once

#include "core/parallel.h"
#include "ops/layer.h"

namespace convrun::reference {

// An output of value_at(index).
template <typename ValueAt>
Tensor generate(const Layer& layer, const ValueAt& value_at) {
  Tensor output(layer.output.dtype, layer.output.shape);
  parallel_for(output.size(), 30, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) output.set(i, static_cast<double>(value_at(i)));
  });
  return output;
}

}  // namespace convrun::reference

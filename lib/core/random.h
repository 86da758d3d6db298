#pragma once

#include <cstdint>

#include "core/tensor.h"

namespace convrun {

// Output number `index`, from 0, of SplitMix64 started at `seed`.
uint64_t random_bits(uint64_t seed, uint64_t index);

// The same on every platform, and in every release: users keep goldens made from it. Floats are
// uniform in [-1, 1), 8- and 16-bit integers over their type, int32 over the range of int16.
Tensor random_tensor(DType dtype, const Shape& shape, uint64_t seed);

}  // namespace convrun

#pragma once

#include <cstdint>

#include "core/tensor.h"

namespace convrun {

// Output number `index`, from 0, of SplitMix64 started at `seed`.
uint64_t random_bits(uint64_t seed, uint64_t index);

// The same on every platform, and in every release: users keep goldens made from it. Floats are
// uniform in [-1, 1), 8- and 16-bit integers over their type, int32 over the range of int16.
Tensor random_tensor(DType dtype, const Shape& shape, uint64_t seed);

// A seeded series of choices.
class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_bits(seed_, rolls_++) % (high - low + 1));
  }
  template <typename Value = int64_t>
  Value among(const std::vector<Value>& values) {
    return values[between(0, std::ssize(values) - 1)];
  }

 private:
  uint64_t seed_;
  uint64_t rolls_ = 0;
};

}  // namespace convrun

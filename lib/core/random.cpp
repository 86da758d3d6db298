#include "core/random.h"

#include <algorithm>

#include "core/parallel.h"

namespace convrun {

uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31U;
}

Tensor random_tensor(DType dtype, const Shape& shape, uint64_t seed) {
  Tensor tensor(dtype, shape);
  const unsigned kept_bits = is_float(dtype) ? 24 : is_8bit(dtype) ? 8 : 16;
  const double step = is_float(dtype) ? 0x1p-23 : 1;
  const auto lowest =
      static_cast<double>(is_float(dtype) ? -1 : std::max<int64_t>(range_of(dtype).low, INT16_MIN));
  parallel_for(tensor.size(), 10, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      tensor.set(i, lowest + step * static_cast<double>(random_bits(seed, i) >> (64 - kept_bits)));
    }
  });
  return tensor;
}

}  // namespace convrun

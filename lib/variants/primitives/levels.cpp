#include "variants/primitives/levels.h"

#include <bit>
#include <cmath>

#include "core/integers.h"
#include "numerics/average_rule.h"
#include "numerics/conventions.h"
#include "variants/common/program.h"

namespace convrun::primitives {

Levels levels_of(const Layer& layer, const Activation& clamp) {
  Levels levels{0, 0, 0, 0, 0, clamp.a, clamp.b, 0};
  if (!is_8bit(layer.input().dtype)) return levels;
  const Centring input = centring_of(layer.input());
  levels.flip = input.flip;
  levels.zero = input.zero;
  levels.scale = layer.input().quantization.scale;
  levels.output_zero = static_cast<float>(centring_of(layer.output).zero);
  const bool sums_reals = layer.window() != nullptr && AverageRule(layer).sums_reals();
  // It stays finite, so that a sum of 0 gives the zero point.
  levels.factor = std::min((sums_reals ? 1 : levels.scale) / layer.output.quantization.scale,
                           std::numeric_limits<float>::max());
  const IntegerRange bounds = clamp_bounds(layer, clamp);
  levels.low = static_cast<float>(bounds.low + input.flip);
  levels.high = static_cast<float>(bounds.high + input.flip);
  return levels;
}

Bytes average_thresholds(const Layer& layer, const std::vector<int64_t>& counts, bool long_sums) {
  const AverageRule rule(layer);
  // Keys are integers in the order of the sums.
  const auto sum_of = [&](int64_t key) -> double {
    if (!rule.sums_reals()) return static_cast<double>(key);
    return std::copysign(std::bit_cast<float>(wrap32(std::abs(key))), key);
  };
  const IntegerRange range = range_of(layer.output.dtype);
  std::vector<int64_t> keys;
  for (const int64_t count : counts) {
    const int64_t limit = rule.sums_reals() ? std::bit_cast<int32_t>(kInfinity) : 255 * count;
    int64_t low = -limit;
    for (int64_t stored = range.low; stored <= range.high; ++stored) {
      // No sum reaches the key past the limit. For reals it is NaN's.
      for (int64_t high = limit + 1; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (rule(sum_of(middle), count) > stored) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      keys.push_back(low);
    }
  }
  if (long_sums) return bytes_of<int64_t>(keys);
  std::vector<float> sums;
  sums.reserve(keys.size());
  for (const int64_t key : keys) sums.push_back(static_cast<float>(sum_of(key)));
  return bytes_of<float>(sums);
}

}  // namespace convrun::primitives

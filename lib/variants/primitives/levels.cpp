#include "variants/primitives/levels.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/integers.h"
#include "numerics/average_rule.h"
#include "numerics/conventions.h"
#include "variants/common/program.h"

namespace convrun::primitives {
namespace {

constexpr int64_t kOneLevel = 1 << 24;

// `levels` has a stored value for each sum from 0 on. `slope` is nearly that of the line.
std::optional<AverageLine> line_through(const std::vector<int64_t>& levels, double slope) {
  if (!(slope <= 256)) return std::nullopt;
  // It need not follow the flat ends, of which only those wider than a stair are cut off.
  const auto stair = static_cast<int64_t>(std::min(1 / slope, 0x1p30));
  int64_t low = std::ranges::upper_bound(levels, levels.front()) - levels.begin() - 1;
  int64_t high = std::max(std::ranges::lower_bound(levels, levels.back()) - levels.begin(), low);
  if (low <= stair) low = 0;
  if (std::ssize(levels) - 1 - high <= stair) high = std::ssize(levels) - 1;
  // A slope that is a little steeper sends ties away from zero.
  for (const int64_t nudge : {0, 1, 2, 4, 16, -1, -2, -4}) {
    const int64_t steep = std::llround(slope * kOneLevel) + nudge;
    IntegerRange offsets{INT64_MIN, INT64_MAX};
    for (int64_t i = low; i <= high; ++i) {
      const int64_t least = levels[i] * kOneLevel - i * steep;
      offsets = {std::max(offsets.low, least), std::min(offsets.high, least + kOneLevel - 1)};
    }
    if (offsets.low > offsets.high) continue;
    return AverageLine{static_cast<uint32_t>(low), static_cast<uint32_t>(high),
                       static_cast<uint32_t>(steep), static_cast<uint32_t>(offsets.low)};
  }
  return std::nullopt;
}

}  // namespace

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

std::optional<AverageLines> average_lines(const Layer& layer, const std::vector<int64_t>& counts) {
  const AverageRule rule(layer);
  if (rule.sums_reals()) return std::nullopt;
  const Levels given = levels_of(layer);
  AverageLines lines{std::vector<AverageLine>(counts.front() + 1)};
  for (const int64_t count : counts) {
    std::vector<int64_t> levels;
    for (int64_t sum = 0; sum <= 255 * count; ++sum)
      levels.push_back(rule(static_cast<double>(sum - count * given.zero), count));
    const std::optional<AverageLine> line =
        line_through(levels, double{given.factor} / static_cast<double>(count));
    if (!line) return std::nullopt;
    lines.by_count[count] = *line;
    lines.clamps = lines.clamps || line->high - line->low < 255 * count;
  }
  return lines;
}

}  // namespace convrun::primitives

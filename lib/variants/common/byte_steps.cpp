#include "variants/common/byte_steps.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "numerics/binary_rule.h"
#include "numerics/conventions.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

constexpr int kPairs = 256 * 256;
constexpr float kNearTie = 0.499F;

// So many floats further from zero.
float nudged(double value, int places) {
  const auto nearest = static_cast<float>(value);
  if (!std::isnormal(nearest)) return nearest;
  return std::bit_cast<float>(std::bit_cast<int32_t>(nearest) + places);
}

class BlendCheck {
 public:
  BlendCheck(const MapStep& step, const PairTable& pairs)
      : first_(centring_of(step.inputs[0])),
        second_(centring_of(step.inputs[1])),
        zero_point_(step.output.quantization.zero_point),
        pairs_(pairs) {}

  bool is_exact(const Blend& blend) {
    const auto is_right = [&](int pair) { return result(blend, pair) == pairs_[pair]; };
    if (!std::ranges::all_of(near_ties_, is_right)) return false;
    for (int pair = 0; pair < kPairs; ++pair) {
      if (is_right(pair)) continue;
      near_ties_.push_back(pair);
      return false;
    }
    return true;
  }

 private:
  [[nodiscard]] uint8_t result(const Blend& blend, int pair) const {
    const auto x = static_cast<float>((pair / 256 ^ first_.flip) - first_.zero);
    const auto y = static_cast<float>((pair % 256 ^ second_.flip) - second_.zero);
    const float steps = blend.multiplies
                            ? std::fma(x * y, blend.first, std::copysign(blend.second, x * y))
                            : std::fma(x, blend.first, y * blend.second);
    if (blend.lists_ties && std::abs(steps - std::rint(steps)) > kNearTie) return pairs_[pair];
    return static_cast<uint8_t>(blend.bounds.clamp(std::lrint(steps) + zero_point_));
  }

  Centring first_, second_;
  int64_t zero_point_;
  const PairTable& pairs_;
  std::vector<int> near_ties_;  // the pairs that earlier factors got wrong, which are tried first
};

}  // namespace

PairTable pair_table(const MapStep& step) {
  const BinaryRule rule(step);
  const int flip = centring_of(step.output).flip;
  PairTable pairs(kPairs);
  for (int i = 0; i < kPairs; ++i)
    pairs[i] = static_cast<uint8_t>(rule((i / 256 ^ flip) - flip, (i % 256 ^ flip) - flip));
  return pairs;
}

std::optional<Blend> blend_for(const MapStep& step, const PairTable& pairs) {
  const Binary& binary = *step.as<Binary>();
  const double output = step.output.quantization.scale;
  const double x = step.inputs[0].quantization.scale / output;
  const double y = step.inputs[1].quantization.scale / output;
  const bool multiplies = binary.arithmetic == Arithmetic::mul;
  // Within these, no product is flushed to zero, and no result reaches 2^22.
  const bool is_tame = multiplies ? x * y * output > 0x1p-60 && x * y * output < 0x1p5
                                  : std::min(x, y) > 0x1p-60 && x + y < 0x1p13;
  if (binary.arithmetic > Arithmetic::mul || !is_tame) return std::nullopt;
  const IntegerRange bounds = clamp_bounds(step, binary.clamp);
  const double sign = binary.arithmetic == Arithmetic::sub ? -1 : 1;
  // A fixed-point product that is rounded twice gains half a unit of the first rounding.
  const std::vector<FixedPoint> fixed = BinaryRule(step).multipliers();
  const double gain =
      fixed.empty() || fixed.back().exponent >= 0 || step.rounding == Rounding::tflite_single
          ? 0
          : std::ldexp(0.5, fixed.back().exponent);
  constexpr std::array kNudges{0, 1, -1, 2, -2, 3, -3, 4, -4};
  BlendCheck check(step, pairs);
  const auto nudged_blend = [&](int first, int second) -> Blend {
    if (!multiplies) return {false, nudged(x, first), nudged(sign * y, second), bounds};
    return {true, nudged(x * y * output, first), static_cast<float>(gain + second * 0x1p-19),
            bounds};
  };
  for (const int first : kNudges) {
    for (const int second : kNudges) {
      if (const Blend blend = nudged_blend(first, second); check.is_exact(blend)) return blend;
    }
  }
  Blend blend = nudged_blend(0, 0);
  blend.lists_ties = true;
  return check.is_exact(blend) ? std::optional(blend) : std::nullopt;
}

SlopeTables slope_tables(const MapStep& step) {
  const Tensor& slope = step.as<Activation>()->slope;
  const ByteMapping mapping(step);
  SlopeTables result{{}, Tensor(DType::int32, slope.shape())};
  std::map<uint64_t, int64_t> start_by_slope;
  for (int64_t i = 0; i < slope.size(); ++i) {
    const auto [entry, is_new] =
        start_by_slope.emplace(std::bit_cast<uint64_t>(slope.at(i)), result.tables.size());
    if (is_new) {
      if (result.tables.size() >= 1U << 30U) {
        throw Error("an 8-bit PReLU has more than 2^22 distinct slopes", "Quantize the slopes.");
      }
      const ByteTable table = mapping.table(slope.at(i));
      result.tables.insert(result.tables.end(), table.begin(), table.end());
    }
    result.starts.set_integer(i, entry->second);
  }
  return result;
}

}  // namespace convrun

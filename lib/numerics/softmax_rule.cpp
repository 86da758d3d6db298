#include "numerics/softmax_rule.h"

#include <algorithm>
#include <cmath>

#include "numerics/conventions.h"

namespace convrun {
namespace {

// gemmlowp's 2^31 * exp(x / 2^26), for x <= 0: a polynomial on the last quarter, times a constant
// for each higher bit.
int64_t fixed_point_exp(int64_t x) {
  if (x == 0) return INT32_MAX;
  constexpr int64_t kQuarter = 1 << 24;
  constexpr int64_t kExpOfMinusAnEighth = 1895147668;
  constexpr int64_t kThird = 715827883;
  const int64_t rest = (x & (kQuarter - 1)) - kQuarter;
  const int64_t t = 32 * rest + (1 << 28);
  const int64_t square = high_product(t, t);
  const int64_t higher = rounding_shift(high_product(square, square), 2) + high_product(square, t);
  const int64_t series = t + rounding_shift(high_product(higher, kThird) + square, 1);
  int64_t result = kExpOfMinusAnEighth + high_product(kExpOfMinusAnEighth, series);
  for (int bit = 24; bit <= 30; ++bit) {
    if (((rest - x) >> bit & 1) == 0) continue;
    result = high_product(result, std::llround(0x1p31 * std::exp(-std::ldexp(1.0, bit - 26))));
  }
  return result;
}

// gemmlowp's 2^61 / x, for x from 2^30 to 2^31: three Newton steps from 48/17 - 32/17 x.
int64_t fixed_point_reciprocal(int64_t x) {
  int64_t guess = 1515870810 + high_product(x, -1010580540);
  for (int i = 0; i < 3; ++i) guess += 4 * high_product(guess, (1 << 29) - high_product(x, guess));
  return std::min<int64_t>(2 * guess, INT32_MAX);
}

// ONNX Runtime cuts the output's steps down to a whole number.
int64_t softmax_gain(const Layer& layer) {
  const float steps = 1 / layer.output.quantization.scale;
  const double kept = is_onnx(layer.rounding) ? std::floor(steps) : steps;
  return std::llround(std::clamp(0x1p12 * kept, 1.0, 0x1p31));
}

}  // namespace

SoftmaxRule::SoftmaxRule(const Layer& layer)
    : output_(layer.output),
      is_fixed_point_(!is_onnx(layer.rounding) &&
                      output_.quantization.zero_point == range_of(output_.dtype).low &&
                      std::abs(output_.quantization.scale * 256 - 1) < 1e-3F),
      gain_(softmax_gain(layer)) {
  const double step =
      double{layer.reduce()->as<Softmax>()->beta} * layer.input().quantization.scale;
  multiplier_ = to_fixed_point(step * 0x1p26);
  const double radius = std::floor(std::ldexp(31.0, 26 - multiplier_.exponent));
  for (int distance = 0; distance < std::ssize(powers_); ++distance) {
    if (!is_fixed_point_) {
      powers_[distance] = static_cast<int32_t>(std::round(INT32_MAX * std::exp(-distance * step)));
    } else if (distance <= radius) {
      powers_[distance] =
          static_cast<int32_t>(fixed_point_exp(rescaled(-distance, multiplier_, layer.rounding)));
    }
  }
}

std::vector<int64_t> SoftmaxRule::operator()(const std::vector<int64_t>& distances) const {
  int64_t sum = 0;
  for (const int64_t distance : distances) {
    sum += rounding_shift(powers_[distance], is_fixed_point_ ? 12 : 0);
  }
  const int bits = std::ilogb(static_cast<double>(sum)) + 1;
  const int64_t reciprocal =
      fixed_point_reciprocal(bits < 31 ? sum << (31 - bits) : sum >> (bits - 31));
  std::vector<int64_t> outputs;
  outputs.reserve(distances.size());
  for (const int64_t distance : distances) {
    const int64_t power = powers_[distance];
    const int64_t steps = is_fixed_point_
                              ? rounding_shift(high_product(reciprocal, power), bits + 3)
                              : rounding_shift(power * gain_ / sum, 12);
    outputs.push_back(range_of(output_.dtype).clamp(output_.quantization.zero_point + steps));
  }
  return outputs;
}

}  // namespace convrun

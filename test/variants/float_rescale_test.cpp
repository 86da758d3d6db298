#include "variants/wgmma/float_rescale.h"

#include <bit>
#include <cfenv>
#include <random>

#include "numerics/fixed_point.h"
#include "support/catch.h"

namespace convrun::test {
namespace {

std::optional<RescaleConstants> floats_for(FixedPoint scale) {
  RescaleConstants constants;
  constants.function = "round_twice_bounded";
  constants.channels = {{0, scale.multiplier, 1 - scale.exponent, 0}};
  constants.bounds = {0, 0, 255};
  return wgmma::rescale_in_floats(constants);
}

// The instructions of kernels/nvidia/wgmma/rescale_in_floats.cl.
int64_t level_in_floats(int64_t sum, const RescaleConstants::Channel& c, int32_t zero_point) {
  const auto from_bits = [](int32_t bits) { return std::bit_cast<float>(bits); };
  const auto x = static_cast<float>(sum);
  std::fesetround(FE_TOWARDZERO);
  const float low = std::fma(x, from_bits(c.shift), std::copysign(from_bits(c.extra), x));
  const float steps = std::fma(x, from_bits(c.multiplier), low);
  std::fesetround(FE_TONEAREST);
  const float level = std::fma(steps, from_bits(0x142AAAAB), from_bits(zero_point));
  return std::clamp(std::bit_cast<int32_t>(level), 0, 255);
}

}  // namespace

TEST_CASE("the rescale in floats is exact on both sides of every step", "[numerics][planning]") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int64_t taken = 0;
  int64_t wrong = 0;
  for (int trial = 0; trial < 1400; ++trial) {
    // Short multipliers bring sums closest to the bounds.
    const auto fraction = static_cast<int32_t>(random() >> 2U >> (trial % 29) << (trial % 29));
    const FixedPoint scale{(1 << 30) + fraction, -1 - trial % 14};
    const auto constants = floats_for(scale);
    if (!constants) continue;
    ++taken;
    const int32_t zero_point = std::array{0, 255, 131}[trial % 3];
    const double step = std::ldexp(1.0 / scale.multiplier, 31 - scale.exponent);
    for (int level = -1; level <= 257; ++level) {
      const int64_t bound = std::llround((level - zero_point - 0.5) * step);
      for (int64_t sum = bound - 3; sum <= bound + 3; ++sum) {
        const int64_t exact = std::clamp<int64_t>(round_twice(sum, scale) + zero_point, 0, 255);
        if (level_in_floats(sum, constants->channels[0], zero_point) != exact) ++wrong;
      }
    }
  }
  CHECK(taken > 700);
  CHECK(wrong == 0);
}

TEST_CASE("ties and long shifts keep the rescale in integers", "[numerics][planning]") {
  CHECK(floats_for({1234567891, -14}).has_value());
  CHECK_FALSE(floats_for({1234567891, -15}).has_value());
  CHECK_FALSE(floats_for({1 << 30, -4}).has_value());
}

}  // namespace convrun::test

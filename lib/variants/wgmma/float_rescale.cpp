// Unless its first rounding meets a tie, round_twice takes the magnitude |x| of a sum to
// floor(|x| scale + nudge + 1/2), where the nudge is that first rounding's half.
//
// The kernel adds the nudge and the products of x with the scale's high and low part, and cuts each
// sum short. The high part is so short that every bound at which a step begins is a float in both
// sums, so no cut moves a sum across one. All is three times as large meanwhile: the float nearest
// to a third is a little more, so the last rounding takes just the exact halves away from zero.

#include "variants/wgmma/float_rescale.h"

#include <cmath>

namespace convrun::wgmma {
namespace {

constexpr int64_t kMostSteps = 256;  // from the zero point, before a byte saturates

// Whether some sum falls on a tie of the first rounding just where a step begins. Such a tie goes
// up, whatever the sign.
bool ties_at_a_step(int64_t multiplier, int shift) {
  for (int64_t step = 1; step <= kMostSteps; ++step) {
    const int64_t halves = ((2 * step - 1) << shift) - 1;
    if ((halves << 30) % multiplier == 0) return true;
  }
  return false;
}

}  // namespace

std::optional<RescaleConstants> rescale_in_floats(RescaleConstants constants) {
  constexpr int kLongestShift = 14;  // which keeps sums below 2^23 until they saturate
  constexpr int kHighBits = 23;
  constexpr double kMeanwhile = 3 * 0x1p-64;
  if (constants.function != "round_twice_bounded" ||
      constants.bounds.high - constants.bounds.low >= kMostSteps) {
    return std::nullopt;
  }
  for (RescaleConstants::Channel& channel : constants.channels) {
    const int shift = channel.shift - 1;
    if (shift > kLongestShift || channel.multiplier <= 0 ||
        ties_at_a_step(channel.multiplier, shift)) {
      return std::nullopt;
    }
    const double scale = std::ldexp(kMeanwhile * channel.multiplier, -31 - shift);
    const double unit = std::ldexp(2, std::ilogb(scale) - kHighBits);
    const double high = std::floor(scale / unit) * unit;
    channel = {channel.bias, bits_of(high), bits_of(scale - high),
               bits_of(std::ldexp(kMeanwhile, -1 - shift))};
  }
  constants.function = kRescaleInFloats;
  constants.bias_factor = 1;
  return constants;
}

}  // namespace convrun::wgmma

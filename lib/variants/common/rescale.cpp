#include "variants/common/rescale.h"

#include <algorithm>
#include <bit>

#include "core/integers.h"
#include "numerics/conventions.h"

namespace convrun {
namespace {

// Whether every sum that any input can give is smaller, bias included.
bool stays_below(double limit, const Convolution& conv, int64_t channel) {
  limit -= std::abs(conv.bias.at(channel));
  if (255.0 * 255 * static_cast<double>(conv.taps() * conv.group_inputs()) < limit) return true;
  double weights = 0;
  for (int64_t tap = 0; tap < conv.taps(); ++tap) {
    for (int64_t input = 0; input < conv.group_inputs(); ++input) {
      weights += std::abs(conv.weight(channel, tap, input));
    }
  }
  return 255 * weights < limit;
}

void set_fixed_point(RescaleConstants& constants, const std::vector<FixedPoint>& scales,
                     bool rounds_once) {
  constants.function = rounds_once ? "round_once" : "round_twice";
  for (size_t c = 0; c < scales.size(); ++c) {
    const int exponent = scales[c].exponent;
    constants.channels[c] = {constants.channels[c].bias, scales[c].multiplier,
                             rounds_once ? 31 - exponent : std::max(-exponent, 0),
                             std::max(exponent, 0)};
    if (exponent > 0 && !rounds_once) constants.shifts_left = true;
  }
}

bool set_bounded(RescaleConstants& constants, const Convolution& conv,
                 const std::vector<FixedPoint>& scales) {
  // Up to this shift, the raised zero point stays below 2^30 like the product.
  constexpr int kLongestShift = 21;
  for (int64_t c = 0; c < conv.output_channels; ++c) {
    const int shift = -scales[c].exponent;
    if (shift < 1 || shift > kLongestShift || !stays_below(0x1p29, conv, c)) return false;
  }
  constants.function = "round_twice_bounded";
  constants.bias_factor = 4;
  for (int64_t c = 0; c < conv.output_channels; ++c) {
    const int shift = -scales[c].exponent;
    constants.channels[c] = {constants.channels[c].bias, scales[c].multiplier, shift + 1,
                             (2 * constants.bounds.zero_point + 1) * (1 << shift) + 1};
  }
  return true;
}

void set_scales(RescaleConstants& constants, const Layer& layer, const Rescale& rescale) {
  std::vector<RescaleConstants::Channel>& channels = constants.channels;
  if (rescale.method == RescaleMethod::float32) {
    constants.function = "float32";
    for (size_t c = 0; c < channels.size(); ++c)
      channels[c].multiplier = bits_of(rescale.scales[c]);
  } else if (rescale.method == RescaleMethod::float64) {
    constants.function = "float64";
    for (size_t c = 0; c < channels.size(); ++c) {
      int exponent = 0;
      const auto digits = static_cast<uint64_t>(std::frexp(rescale.scales[c], &exponent) * 0x1p64);
      channels[c] = {channels[c].bias, static_cast<int32_t>(digits >> 32U), 64 - exponent,
                     static_cast<int32_t>(digits)};
    }
  } else if (rescale.method == RescaleMethod::round_wide) {
    constants.function = "round_wide";
    for (size_t c = 0; c < channels.size(); ++c) {
      const FixedPoint scale = to_fixed_point(rescale.scales[c]);
      channels[c] = {channels[c].bias, wrap32(short_multiplier(scale)), 15 - scale.exponent, 0};
    }
  } else {
    std::vector<FixedPoint> scales;
    for (const double scale : rescale.scales) scales.push_back(to_fixed_point(scale));
    const bool rounds_once = rescale.method == RescaleMethod::round_once;
    const bool is_bytes = is_8bit(layer.input().dtype) && is_8bit(layer.output.dtype);
    if (rounds_once || !is_bytes || !set_bounded(constants, *layer.convolution(), scales))
      set_fixed_point(constants, scales, rounds_once);
  }
}

}  // namespace

int32_t bits_of(double value) { return std::bit_cast<int32_t>(static_cast<float>(value)); }

RescaleConstants rescale_constants(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  const bool is_real = is_float(layer.output.dtype);
  RescaleConstants constants;
  for (int64_t c = 0; c < conv.output_channels; ++c) {
    const int32_t bias = is_real ? bits_of(conv.bias.at(c)) : wrap32(conv.bias.integer_at(c));
    constants.channels.push_back({bias, 0, 0, 0});
  }
  if (is_real) return constants;
  if (conv.has_64bit_sums()) {
    constants.bias_uppers = Tensor(DType::int32, {conv.output_channels});
    for (int64_t c = 0; c < conv.output_channels; ++c)
      constants.bias_uppers.set_integer(c, conv.bias.integer_at(c) >> 32);
  }
  constants.function = "none";
  if (layer.output.dtype == DType::int32) return constants;
  const Rescale rescale = rescale_of(layer);
  constants.bounds = {rescale.zero_point, wrap32(rescale.bounds.low), wrap32(rescale.bounds.high)};
  set_scales(constants, layer, rescale);
  return constants;
}

RescaleConstants rescale_constants(FixedPoint scale, Rounding rounding) {
  RescaleConstants constants;
  constants.channels.resize(1);
  set_fixed_point(constants, {scale}, rounding == Rounding::tflite_single);
  return constants;
}

RescaleConstants rescale_constants(const Requantize& requantize, Rounding rounding) {
  RescaleConstants constants;
  constants.bounds = {requantize.offset, wrap32(requantize.bounds.low),
                      wrap32(requantize.bounds.high)};
  const size_t count =
      std::max({requantize.bias.size(), requantize.multiplier.size(), requantize.shift.size()});
  std::vector<FixedPoint> scales;
  for (size_t c = 0; c < count; ++c) {
    const int64_t bias = requantize.bias[c % requantize.bias.size()];
    const double multiplier = requantize.multiplier[c % requantize.multiplier.size()];
    const int32_t shift = requantize.shift[c % requantize.shift.size()];
    const int32_t word = requantize.stage == Stage::floating ? bits_of(multiplier)
                                                             : static_cast<int32_t>(multiplier);
    const int64_t offset = requantize.stage == Stage::scale ? requantize.offset : 0;
    constants.channels.push_back({wrap32(bias + offset), word, shift, 0});
    scales.push_back({word, -shift});
  }
  if (requantize.stage == Stage::fixed_point) {
    set_fixed_point(constants, scales, rounding == Rounding::tflite_single);
  } else {
    constants.function = requantize.stage == Stage::scale ? "scale_stage" : "float_stage";
  }
  return constants;
}

}  // namespace convrun

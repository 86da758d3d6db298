#include "variants/common/epilogue.h"

#include <algorithm>
#include <bit>

#include "core/integers.h"
#include "numerics/conventions.h"

namespace convrun {
namespace {

int32_t bits_of(double value) { return std::bit_cast<int32_t>(static_cast<float>(value)); }

// The largest sum that any input can give, bias included.
double largest_sum(const Convolution& conv, int64_t channel) {
  double weights = 0;
  for (int64_t tap = 0; tap < conv.taps(); ++tap) {
    for (int64_t input = 0; input < conv.group_inputs(); ++input) {
      weights += std::abs(conv.weight(channel, tap, input));
    }
  }
  return 255 * weights + std::abs(conv.bias.at(channel));
}

}  // namespace

EpiloguePlan::EpiloguePlan(const MapStep& step) {
  if (const auto* requantize = step.as<Requantize>()) {
    set_requantize(*requantize, step.rounding);
  } else {
    set_float(*step.as<Activation>(), {});
  }
}

EpiloguePlan::EpiloguePlan(const Layer& layer) {
  const Convolution* conv = layer.convolution();
  if (is_float(layer.output.dtype)) {
    set_float(conv->activation, conv->bias);
  } else {
    set_convolution(layer);
  }
}

void EpiloguePlan::set_float(const Activation& activation, const Tensor& bias) {
  // Clamps share a program.
  defines_["ACTIVATION"] = formatted(
      "activate_{}", activation.is_clamp() ? "clip" : kFunctionNames.of(activation.function));
  only_saturates_ = activation.function == Function::identity;
  argument_.a = activation.a;
  argument_.b = activation.b;
  const Tensor& slope = activation.slope;
  for (int64_t c = 0; c < std::max({bias.size(), slope.size(), int64_t{1}}); ++c) {
    // Adding -0 changes no value, where adding 0 would change -0.
    channels_.push_back({bits_of(bias.empty() ? -0.0 : bias.at(c)),
                         slope.empty() ? 0 : bits_of(slope.at(c % slope.size())), 0, 0});
  }
}

void EpiloguePlan::set_convolution(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  for (int64_t c = 0; c < conv.output_channels; ++c) {
    channels_.push_back({wrap32(conv.bias.integer_at(c)), 0, 0, 0});
  }
  defines_["RESCALE"] = "none";
  if (layer.output.dtype == DType::int32) return;

  const Rescale rescale = rescale_of(layer);
  argument_.zero_point = rescale.zero_point;
  argument_.low = wrap32(rescale.bounds.low);
  argument_.high = wrap32(rescale.bounds.high);
  if (!conv.activation.is_clamp()) {
    table_ = ByteMapping(activation_after(layer, layer.output.dtype)).table();
    defines_["TABLE"] = "1";
  }
  only_saturates_ = !table_ && rescale.bounds == range_of(layer.output.dtype);

  if (rescale.method == RescaleMethod::float32) {
    defines_["RESCALE"] = "float32";
    for (size_t c = 0; c < channels_.size(); ++c) channels_[c][1] = bits_of(rescale.scales[c]);
  } else if (rescale.method == RescaleMethod::float64) {
    defines_["RESCALE"] = "float64";
    for (size_t c = 0; c < channels_.size(); ++c) {
      int exponent = 0;
      const auto digits = static_cast<uint64_t>(std::frexp(rescale.scales[c], &exponent) * 0x1p64);
      channels_[c] = {channels_[c][0], static_cast<int32_t>(digits >> 32U),
                      static_cast<int32_t>(digits), 64 - exponent};
    }
  } else {
    std::vector<FixedPoint> scales;
    for (const double scale : rescale.scales) scales.push_back(to_fixed_point(scale));
    const bool rounds_once = rescale.method == RescaleMethod::round_once;
    if (rounds_once || !set_bounded(conv, scales)) set_fixed_point(scales, rounds_once);
  }
}

void EpiloguePlan::set_fixed_point(const std::vector<FixedPoint>& scales, bool rounds_once) {
  defines_["RESCALE"] = rounds_once ? "round_once" : "round_twice";
  for (size_t c = 0; c < channels_.size(); ++c) {
    const int exponent = scales[c].exponent;
    channels_[c] = {channels_[c][0], scales[c].multiplier,
                    rounds_once ? 31 - exponent : std::max(exponent, 0), std::max(-exponent, 0)};
    if (exponent > 0 && !rounds_once) defines_["SHIFTS_LEFT"] = "1";
  }
}

bool EpiloguePlan::set_bounded(const Convolution& conv, const std::vector<FixedPoint>& scales) {
  // Up to this shift, the raised zero point stays below 2^30 like the product.
  constexpr int kLongestShift = 21;
  for (int64_t c = 0; c < channels(); ++c) {
    const int shift = -scales[c].exponent;
    if (shift < 1 || shift > kLongestShift || largest_sum(conv, c) >= 0x1p29) return false;
  }
  defines_["RESCALE"] = "round_twice_bounded";
  bias_factor_ = 4;
  for (int64_t c = 0; c < channels(); ++c) {
    const int shift = -scales[c].exponent;
    channels_[c] = {channels_[c][0], scales[c].multiplier,
                    (2 * argument_.zero_point + 1) * (1 << shift) + 1, shift + 1};
  }
  return true;
}

void EpiloguePlan::set_requantize(const Requantize& requantize, Rounding rounding) {
  argument_.zero_point = requantize.offset;
  argument_.low = wrap32(requantize.bounds.low);
  argument_.high = wrap32(requantize.bounds.high);
  const size_t count =
      std::max({requantize.bias.size(), requantize.multiplier.size(), requantize.shift.size()});
  std::vector<FixedPoint> scales;
  for (size_t c = 0; c < count; ++c) {
    const int64_t bias = requantize.bias[c % requantize.bias.size()];
    const double multiplier = requantize.multiplier[c % requantize.multiplier.size()];
    const int32_t shift = requantize.shift[c % requantize.shift.size()];
    const int32_t first = requantize.stage == Stage::floating ? bits_of(multiplier)
                                                              : static_cast<int32_t>(multiplier);
    const int64_t offset = requantize.stage == Stage::scale ? requantize.offset : 0;
    channels_.push_back({wrap32(bias + offset), first, shift, 0});
    scales.push_back({first, -shift});
  }
  if (requantize.stage == Stage::fixed_point) {
    set_fixed_point(scales, rounding == Rounding::tflite_single);
  } else {
    defines_["RESCALE"] = requantize.stage == Stage::scale ? "scale_stage" : "float_stage";
  }
}

void EpiloguePlan::define_in(Program& program) const {
  program.defines.insert(defines_.begin(), defines_.end());
}

void EpiloguePlan::specialise(Program& program) const {
  if (only_saturates_ && defines_.contains("ACTIVATION"))
    program.define("ACTIVATION", "activate_identity");
}

PlacedEpilogue EpiloguePlan::place(Plan& plan, const std::vector<int64_t>& order,
                                   const std::vector<int64_t>& corrections) const {
  constexpr size_t kRows = std::tuple_size_v<Channel>;
  std::vector<int32_t> rows(kRows * order.size());
  for (size_t column = 0; column < order.size(); ++column) {
    if (order[column] < 0) continue;
    Channel channel = channels_[order[column]];
    const int64_t correction = corrections.empty() ? 0 : corrections[column];
    channel[0] = wrap32((channel[0] + correction) * bias_factor_);
    for (size_t row = 0; row < kRows; ++row) rows[row * order.size() + column] = channel[row];
  }
  if (table_) {
    rows.resize(rows.size() + table_->size() / sizeof(int32_t));
    std::memcpy(&rows[kRows * order.size()], table_->data(), table_->size());
  }
  PlacedEpilogue placed{plan.add_constant(rows), argument_};
  placed.argument.row_length = static_cast<int>(order.size());
  return placed;
}

std::vector<int64_t> blocked_order(int64_t groups, int64_t outputs, int64_t block) {
  std::vector<int64_t> order;
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t i = 0; i < round_up(outputs, block); ++i) {
      order.push_back(i < outputs ? group * outputs + i : -1);
    }
  }
  return order;
}

}  // namespace convrun

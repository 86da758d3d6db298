#include "numerics/connector_rules.h"

#include <cmath>

#include "numerics/conventions.h"

namespace convrun {
namespace {

// TensorFlow Lite raises the terms of a sum by this many bits before it rescales them.
constexpr int kHeadroom = 20;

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
  const double kept = layer.rounding == Rounding::onnx ? std::floor(steps) : steps;
  return std::llround(std::clamp(0x1p12 * kept, 1.0, 0x1p31));
}

bool covers_all(const Pooling& pooling) {
  return std::ranges::all_of(pooling.axes, [](const PoolAxis& axis) {
    return axis.kernel == axis.input && axis.pad == 0 && axis.output == 1;
  });
}

}  // namespace

IntegerRange clamp_bounds(const Signature& layer, const Activation& clamp) {
  const TensorInfo& output = layer.output;
  return {quantize_value(clamp.a, output.quantization, output.dtype, layer.rounding),
          quantize_value(clamp.b, output.quantization, output.dtype, layer.rounding)};
}

BinaryRule::BinaryRule(const MapStep& step)
    : arithmetic_(step.as<Binary>()->arithmetic),
      rounding_(step.rounding),
      first_(step.inputs[0].quantization),
      second_(step.inputs[1].quantization),
      output_(step.output.quantization),
      bounds_(clamp_bounds(step, step.as<Binary>()->clamp)) {
  if (ties_to_even(rounding_) || arithmetic_ == Arithmetic::div) return;
  if (arithmetic_ == Arithmetic::mul) {
    multipliers_ = {to_fixed_point(rounding_ == Rounding::litert
                                       ? double{first_.scale} * second_.scale / output_.scale
                                       : first_.scale * second_.scale / output_.scale)};
    return;
  }
  const double common = 2.0 * std::max(first_.scale, second_.scale);
  multipliers_ = {to_fixed_point(first_.scale / common), to_fixed_point(second_.scale / common),
                  to_fixed_point(std::ldexp(common, -kHeadroom) / output_.scale)};
}

int64_t BinaryRule::operator()(int64_t first, int64_t second) const {
  first -= first_.zero_point;
  second -= second_.zero_point;
  return bounds_.clamp(output_.zero_point + (multipliers_.empty()
                                                 ? float_steps(first, second)
                                                 : fixed_point_steps(first, second)));
}

int64_t BinaryRule::fixed_point_steps(int64_t first, int64_t second) const {
  if (arithmetic_ != Arithmetic::mul) {
    first = rescaled(first * (1 << kHeadroom), multipliers_[0], rounding_);
    second = rescaled(second * (1 << kHeadroom), multipliers_[1], rounding_);
  }
  return rescaled(apply(arithmetic_, first, second), multipliers_.back(), rounding_);
}

int64_t BinaryRule::float_steps(int64_t first, int64_t second) const {
  const auto real = [](int64_t value) { return static_cast<float>(value); };
  const float zero_point = real(output_.zero_point);
  if (rounding_ == Rounding::onnx && arithmetic_ == Arithmetic::add) {
    // ONNX Runtime's AVX2 kernel works on stored values, with fused multiply-adds.
    const float a = first_.scale / output_.scale;
    const float b = second_.scale / output_.scale;
    const float offset =
        zero_point - std::fma(a, real(first_.zero_point), b * real(second_.zero_point));
    const float sum = std::fma(real(first + first_.zero_point), a,
                               std::fma(real(second + second_.zero_point), b, offset));
    return round_to_integer(sum, true) - output_.zero_point;
  }
  if (arithmetic_ == Arithmetic::mul) {
    const float product = real(first * second) * (first_.scale * second_.scale / output_.scale);
    if (rounding_ != Rounding::onnx) return round_to_integer(product, true);
    return round_to_integer(product + zero_point, true) - output_.zero_point;
  }
  const float result = apply(arithmetic_, real(first) * first_.scale, real(second) * second_.scale);
  return round_to_integer(result / output_.scale, ties_to_even(rounding_));
}

AverageRule::AverageRule(const Layer& layer)
    : rounding_(layer.rounding),
      input_(layer.input().quantization),
      output_(layer.output.quantization),
      bounds_(clamp_bounds(layer, std::get<Pooling>(layer.operation).clamp)) {
  const auto& pooling = std::get<Pooling>(layer.operation);
  if (rounding_ == Rounding::onnx) {
    method_ = covers_all(pooling) || pooling.reduction == Reduction::mean ? Method::product
                                                                          : Method::reals;
  } else if (pooling.reduction == Reduction::mean) {
    // TensorFlow Lite's 32-bit sum holds no more cells than this.
    const bool is_long = pooling.axes[0].kernel * pooling.axes[2].kernel > INT32_MAX / 255;
    method_ = rounding_ == Rounding::xnnpack || is_long ? Method::product : Method::fixed_point;
  } else if (input_ == output_) {
    method_ = Method::quotient;
  }
}

std::optional<FixedPoint> AverageRule::multiplier(int64_t count) const {
  if (method_ != Method::fixed_point) return std::nullopt;
  const FixedPoint scale = to_fixed_point(double{input_.scale} / output_.scale);
  const int shift = std::min({std::ilogb(static_cast<double>(count)), 32, 31 + scale.exponent});
  return FixedPoint{static_cast<int32_t>((int64_t{scale.multiplier} << shift) / count),
                    scale.exponent - shift};
}

int64_t AverageRule::operator()(double sum, int64_t count) const {
  const auto cells = static_cast<float>(count);
  const int64_t zero_point = output_.zero_point;
  switch (method_) {
    case Method::quotient: {
      const int64_t stored = static_cast<int64_t>(sum) + count * zero_point;
      return bounds_.clamp((stored + (stored < 0 ? -count : count) / 2) / count);
    }
    case Method::fixed_point:
      return bounds_.clamp(zero_point +
                           rescaled(static_cast<int64_t>(sum), *multiplier(count), rounding_));
    case Method::product: {
      const float steps = static_cast<float>(sum) * (input_.scale / (output_.scale * cells));
      return bounds_.clamp(zero_point + round_to_integer(steps, ties_to_even(rounding_)));
    }
    case Method::reals: break;
  }
  const float steps = static_cast<float>(sum) / cells / output_.scale;
  return bounds_.clamp(round_to_integer(steps + static_cast<float>(zero_point), true));
}

SoftmaxRule::SoftmaxRule(const Layer& layer)
    : output_(layer.output),
      is_fixed_point_(layer.rounding != Rounding::onnx &&
                      output_.quantization.zero_point == range_of(output_.dtype).low &&
                      std::abs(output_.quantization.scale * 256 - 1) < 1e-3F),
      gain_(softmax_gain(layer)) {
  const double step =
      double{std::get<Softmax>(layer.operation).beta} * layer.input().quantization.scale;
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

ByteTable concat_table(const Layer& layer, size_t input) {
  const Quantization from = layer.inputs[input].quantization;
  const Quantization to = layer.output.quantization;
  const IntegerRange range = range_of(layer.output.dtype);
  const auto steps = [&](int64_t stored) {
    if (from == to) return stored - to.zero_point;
    if (layer.rounding == Rounding::onnx) {
      const float real = static_cast<float>(stored - from.zero_point) * from.scale;
      return round_to_integer(real / to.scale, true);
    }
    const float scale = from.scale * (1 / to.scale);
    const float offset = static_cast<float>(-from.zero_point) * scale;
    return round_to_integer(static_cast<float>(stored) * scale + offset, false);
  };
  ByteTable table{};
  for (int64_t stored = range.low; stored <= range.high; ++stored) {
    table[static_cast<uint8_t>(stored)] =
        static_cast<uint8_t>(range.clamp(to.zero_point + steps(stored)));
  }
  return table;
}

}  // namespace convrun

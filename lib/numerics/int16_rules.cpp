#include "numerics/int16_rules.h"

#include <bit>
#include <cmath>
#include <functional>

#include "numerics/byte_mapping.h"
#include "numerics/conventions.h"
#include "numerics/real_functions.h"

namespace convrun {
namespace {

constexpr IntegerRange kShorts = range_of(DType::int16);

// From a stored input to a stored output, which may yet have to saturate.
using ShortFunction = std::function<int64_t(int64_t)>;

// 512 straight pieces. Each knot takes on half the error in the middle of the piece after it.
// The precision `Real` decides some knots.
template <typename Real, typename Curve>
ShortFunction interpolated(Real input_scale, int64_t input_zero, Real output_scale,
                           const Curve& function) {
  constexpr int kPieces = 512;
  const Real first = input_scale * static_cast<Real>(kShorts.low - input_zero);
  const Real last = input_scale * static_cast<Real>(kShorts.high - input_zero);
  const Real width = (last - first) / kPieces;
  const Real gain = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  const auto stored = [](Real steps) { return kShorts.clamp(round_to_integer(steps, false)); };
  std::vector<int64_t> knots;
  for (int i = 0; i < kPieces; ++i) {
    const Real start = first + static_cast<Real>(i) * width;
    const Real here = std::round(function(start) * gain);
    const Real next = function(first + static_cast<Real>(i + 1) * width) * gain;
    const Real error =
        std::round((next + here) / 2) - std::round(function(start + width / 2) * gain);
    knots.push_back(stored(std::isfinite(error) ? here - std::round(error / 2) : here));
  }
  knots.push_back(stored(function(last) * gain));
  return [knots](int64_t x) {
    const int64_t piece = (x - kShorts.low) >> 7;
    const auto rise = static_cast<int16_t>(knots[piece + 1] - knots[piece]);
    return static_cast<int16_t>(knots[piece] + ((rise * (x & 127) + 64) >> 7));
  };
}

// 2^16 times the sigmoid at each 24th, moved as above.
std::vector<int64_t> sigmoid_knots() {
  const auto at = [](double place) { return 65536 / (1 + std::exp(-place / 24)); };
  std::vector<int64_t> knots;
  for (int i = 0; i < 256; ++i) {
    const double error = (at(i) + at(i + 1)) / 2 - at(i + 0.5);
    knots.push_back(i == 255 ? 65535 : std::llround(at(i) - error / 2));
  }
  return knots;
}

bool is_near_power(float scale, int exponent) {
  return std::abs(std::log2(scale) - static_cast<float>(exponent)) < 1e-3F;
}

// Both come from the sigmoid's knots, by the input in 3 * 4096ths.
ShortFunction sigmoid_or_tanh(float scale, bool is_tanh) {
  if (is_near_power(scale, -12)) scale = 0x1p-12F;
  if (is_tanh && is_near_power(scale, -11)) scale = 0x1p-11F;
  double multiplier = double{scale} * 3 * 4096;
  int shift = 0;
  for (; multiplier <= 32767 / 2.0 && shift <= 30; ++shift) multiplier *= 2;
  const auto factor = static_cast<int64_t>(std::min(multiplier, 0x1p31));
  return [=, knots = sigmoid_knots()](int64_t v) {
    const int64_t x = (v * factor + (int64_t{1} << shift) / 2) >> shift;
    const int64_t unit = is_tanh ? 256 : 512;
    const int64_t piece = std::abs(x) / unit;
    const int64_t upper =
        piece >= 255 ? (is_tanh ? 65535 : 65534) * unit
                     : knots[piece] * unit + std::abs(x) % unit * (knots[piece + 1] - knots[piece]);
    const int64_t sigmoid = x >= 0 ? upper : 65536 * unit - upper - 1;
    return is_tanh ? (sigmoid - 32768 * unit + 128) >> 8 : (sigmoid + 512) >> 10;
  };
}

// Nothing where the rule for bytes, or the general formula, holds.
ShortFunction own_int16_rule(const MapStep& step) {
  const auto* activation = step.as<Activation>();
  const Quantization from = step.input().quantization;
  const Quantization to = step.output.quantization;
  if (activation == nullptr || is_onnx(step.rounding)) return {};
  const Function function = activation->function;
  const auto real = [=](float x) { return evaluate(function, x, activation->a, activation->b); };
  const bool is_symmetric = from.zero_point == 0 && to.zero_point == 0;
  switch (function) {
    case Function::tanh:
      if (activation->a != 1 || activation->b != 1) break;
      [[fallthrough]];
    case Function::sigmoid:
      if (!is_symmetric || !is_near_power(to.scale, -15)) break;
      return sigmoid_or_tanh(from.scale, function == Function::tanh);
    case Function::abs:
      return [=, rounding = step.rounding](int64_t x) {
        const double ratio =
            rounding == Rounding::litert ? double{from.scale} / to.scale : from.scale / to.scale;
        return to.zero_point +
               rescaled(std::abs(x - from.zero_point), to_fixed_point(ratio), rounding);
      };
    case Function::log:
    case Function::rsqrt: {
      if (!is_symmetric) break;
      const float at_zero =
          to.scale * static_cast<float>(function == Function::log ? kShorts.low : kShorts.high);
      return interpolated(from.scale, 0, to.scale,
                          [=](float x) { return x <= 0 ? at_zero : real(x); });
    }
    case Function::exp:
    case Function::gelu:
    case Function::gelu_tanh:
      return is_symmetric ? interpolated(from.scale, 0, to.scale, real) : ShortFunction();
    case Function::hard_swish:
      return [=](int64_t x) {
        return quantize_value(real(static_cast<float>(x - from.zero_point) * from.scale), to,
                              DType::int16, step.rounding);
      };
    default: break;
  }
  return {};
}

}  // namespace

std::vector<int16_t> int16_table(const MapStep& step) {
  ShortFunction function = own_int16_rule(step);
  if (!function) function = [mapping = ByteMapping(step)](int64_t x) { return mapping(x); };
  const IntegerRange inputs = range_of(step.input().dtype);
  std::vector<int16_t> table;
  for (int64_t x = inputs.low; x <= inputs.high; ++x)
    table.push_back(static_cast<int16_t>(kShorts.clamp(function(x))));
  return table;
}

Int16Softmax::Int16Softmax(const Layer& layer) {
  constexpr double kStep = 10.0 / 65535;  // the exponential's table starts at -10
  constexpr double kFraction = 2.0 / 65535;
  const ShortFunction power =
      interpolated(kStep, INT16_MAX, kFraction, [](double x) { return std::exp(x); });
  const ShortFunction reciprocal =
      interpolated(1.0 / 65535, INT16_MIN, kFraction, [](double x) { return 1 / (1 + x); });
  const float unit = layer.input().quantization.scale;
  const float beta = layer.reduce()->as<Softmax>()->beta;
  const double step = layer.rounding == Rounding::litert ? double{unit} * beta : unit * beta;
  const FixedPoint scale = to_fixed_point(step / kStep);
  for (int64_t i = 0; i < 65536; ++i) {
    const int64_t place = kShorts.clamp(rescaled(-i, scale, layer.rounding) + kShorts.high);
    powers_.push_back(static_cast<int16_t>(power(place)));
    reciprocals_.push_back(static_cast<int16_t>(reciprocal(kShorts.low + i)));
  }
}

std::vector<int64_t> Int16Softmax::operator()(const std::vector<int64_t>& distances) const {
  int64_t sum = 0;
  for (const int64_t distance : distances) sum += powers_[distance];
  const int shift = std::ilogb(static_cast<double>(sum));
  const int64_t fraction = rounding_shift(sum << 16, shift) - 65536;
  const int64_t reciprocal = reciprocals_[std::min<int64_t>(fraction, 65535)];
  std::vector<int64_t> outputs;
  outputs.reserve(distances.size());
  for (const int64_t distance : distances)
    outputs.push_back(kShorts.clamp(rounding_shift(powers_[distance] * reciprocal, shift)));
  return outputs;
}

}  // namespace convrun

#include "core/integers.h"
#include "numerics/byte_mapping.h"
#include "numerics/conventions.h"
#include "numerics/real_functions.h"
#include "reference/generate.h"
#include "reference/operations.h"

namespace convrun::reference {
namespace {

Tensor look_up(const Layer& layer, const Tensor& input) {
  const ByteTable table = ByteMapping(layer).table();
  Bytes bytes;
  bytes.reserve(input.size());
  for (const std::byte x : input.bytes())
    bytes.push_back(std::byte{table[std::to_integer<int>(x)]});
  return {layer.output.dtype, layer.output.shape, std::move(bytes)};
}

template <typename Value>
Value of_channel(const std::vector<Value>& values, int64_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

int64_t output_stage(const Requantize& requantize, Rounding rounding, int32_t sum,
                     int64_t channel) {
  const double multiplier = of_channel(requantize.multiplier, channel);
  const int32_t shift = of_channel(requantize.shift, channel);
  if (requantize.stage == Stage::floating) {
    const float product = static_cast<float>(sum) * static_cast<float>(multiplier);
    return round_to_integer(product + static_cast<float>(requantize.offset), false);
  }
  const FixedPoint scale{static_cast<int32_t>(multiplier), -shift};
  if (requantize.stage == Stage::scale) {
    return wrap32(int64_t{wrap32(int64_t{sum} + requantize.offset)} * scale.multiplier) >> shift;
  }
  return requantize.offset + rescaled(sum, scale, rounding);
}

}  // namespace

Tensor compute(const Activation& activation, const Layer& layer, const Inputs& inputs) {
  const Tensor& input = inputs[0];
  const bool has_slope = activation.function == Function::prelu;
  const Broadcast slopes(activation.slope, layer.output.shape);
  if (is_float(input.dtype())) {
    return generate(layer, [&](int64_t i) {
      return evaluate<double>(activation.function, input.at(i),
                              has_slope ? slopes.at(i) : activation.a, activation.b);
    });
  }
  if (!has_slope) return look_up(layer, input);
  const ByteMapping mapping(layer);
  return generate(layer, [&](int64_t i) { return mapping(input.integer_at(i), slopes.at(i)); });
}

Tensor compute(const Requantize& requantize, const Layer& layer, const Inputs& inputs) {
  const Shape shape = layer.output.shape.empty() ? Shape{1} : layer.output.shape;
  const int64_t stride = strides_of(shape)[layer.channel_axis];
  return generate(layer, [&](int64_t i) {
    const int64_t channel = i / stride % shape[layer.channel_axis];
    const int32_t sum = wrap32(inputs[0].integer_at(i) + of_channel(requantize.bias, channel));
    return requantize.bounds.clamp(output_stage(requantize, layer.rounding, sum, channel));
  });
}

Tensor compute(const Quantize& /*quantize*/, const Layer& layer, const Inputs& inputs) {
  if (is_8bit(layer.input().dtype)) return look_up(layer, inputs[0]);
  return generate(layer, [&](int64_t i) {
    return quantize_value(static_cast<float>(inputs[0].at(i)), layer.output.quantization,
                          layer.output.dtype, layer.rounding);
  });
}

Tensor compute(const Dequantize& /*dequantize*/, const Layer& layer, const Inputs& inputs) {
  const Quantization quantization = layer.input().quantization;
  return generate(layer, [&](int64_t i) {
    return static_cast<float>(inputs[0].integer_at(i) - quantization.zero_point) *
           quantization.scale;
  });
}

}  // namespace convrun::reference

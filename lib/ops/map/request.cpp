#include "ops/map/request.h"

#include <cmath>
#include <utility>

#include "ops/validation.h"

namespace convrun {
namespace {

void check_multipliers(const Requantize& requantize) {
  if (requantize.stage == Stage::floating) {
    for (const double multiplier : requantize.multiplier) {
      if (std::isfinite(static_cast<float>(multiplier))) continue;
      throw Error("is not a finite float32", "Use a smaller multiplier.").at("multiplier");
    }
    return;
  }
  for (const double multiplier : requantize.multiplier) {
    if (multiplier == std::trunc(multiplier) && std::abs(multiplier) < 0x1p31) {
      continue;
    }
    throw Error(formatted("the {} stage takes 32-bit integers, and {} is not one",
                          kStageNames.of(requantize.stage), multiplier),
                R"(For a real multiplier, use "stage": "float".)")
        .at("multiplier");
  }
}

void check_shifts(const Requantize& requantize) {
  const IntegerRange allowed = requantize.stage == Stage::floating ? IntegerRange{0, 0}
                               : requantize.stage == Stage::scale  ? IntegerRange{0, 31}
                                                                   : IntegerRange{-30, 31};
  for (const int32_t shift : requantize.shift) {
    if (allowed.clamp(shift) == shift) continue;
    throw Error(
        formatted("the {} stage cannot shift by {}", kStageNames.of(requantize.stage), shift),
        allowed.high == 0
            ? "Fold the shift into the multiplier."
            : formatted("Use {} to {}; positive shifts go right.", allowed.low, allowed.high))
        .at("shift");
  }
}

int64_t checked_bound(int64_t bound, DType dtype, const std::string& key) {
  const IntegerRange range = range_of(dtype);
  if (range.clamp(bound) == bound) return bound;
  throw Error(formatted("is outside the output's type, {}", name_of(dtype)),
              formatted("Use {} to {}, or another output.dtype.", range.low, range.high))
      .at(key);
}

}  // namespace

Layer make_activation(const Request& request, Activation activation) {
  activation = checked_activation(std::move(activation));
  const DType dtype = request.input.dtype;
  require_dtype(dtype, holds_reals, "input.dtype");
  Layer layer = start_layer(request, dtype);
  if (is_float(dtype)) {
    require_dtype(layer.output.dtype, is_float, "output.dtype");
  } else {
    require_dtype(layer.output.dtype, is_8bit(dtype) ? dtypes_that(is_8bit) : std::vector{dtype},
                  "output.dtype");
    inherit_quantization(request, layer.output);
    const bool any_scale_will_do = activation.function <= Function::relu && !request.output_scale;
    if (!any_scale_will_do) require_scale(request.input.quantization, "input.scale");
  }
  if (activation.function == Function::prelu) {
    activation.slope = align_slope(activation.slope, layer.output.shape, layer.channel_axis);
  }
  return map_layer(layer, std::move(activation));
}

Layer make_quantize(const Request& request) {
  const DType dtype = request.input.dtype;
  require_dtype(dtype, holds_reals, "input.dtype");
  Layer layer = start_layer(request, DType::uint8);
  require_dtype(layer.output.dtype, is_quantized, "output.dtype");
  if (is_quantized(dtype)) {
    require_scale(request.input.quantization, "input.scale");
    inherit_quantization(request, layer.output);
  }
  require_scale(layer.output.quantization, "output.scale");
  return map_layer(layer, Quantize{});
}

Layer make_dequantize(const Request& request) {
  require_dtype(request.input.dtype, is_quantized, "input.dtype");
  require_scale(request.input.quantization, "input.scale");
  Layer layer = start_layer(request, DType::float32);
  require_dtype(layer.output.dtype, is_float, "output.dtype");
  return map_layer(layer, Dequantize{});
}

Layer make_requantize(const Request& request, Requantize requantize, std::optional<int64_t> min,
                      std::optional<int64_t> max) {
  require_dtype(request.input.dtype, {DType::int32}, "input.dtype");
  Layer layer = start_layer(request, DType::uint8);
  const DType dtype = layer.output.dtype;
  require_dtype(dtype, is_quantized, "output.dtype");

  const int64_t channels = layer.output.shape.empty() ? 1 : layer.output.shape[layer.channel_axis];
  check_per_channel(requantize.bias.size(), channels, "bias");
  check_per_channel(requantize.multiplier.size(), channels, "multiplier");
  check_per_channel(requantize.shift.size(), channels, "shift");
  check_multipliers(requantize);
  check_shifts(requantize);
  if (requantize.stage == Stage::fixed_point && std::abs(int64_t{requantize.offset}) > 1 << 30) {
    throw Error("is beyond 2^30", "This stage adds it last: use the output's zero point.")
        .at("offset");
  }

  requantize.bounds = {checked_bound(min.value_or(range_of(dtype).low), dtype, "min"),
                       checked_bound(max.value_or(range_of(dtype).high), dtype, "max")};
  if (requantize.bounds.low > requantize.bounds.high) {
    throw Error(formatted("is above max, {}", requantize.bounds.high), "Swap the two.").at("min");
  }
  return map_layer(layer, std::move(requantize));
}

}  // namespace convrun

#include "ops/validation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/conventions.h"

namespace convrun {
size_t channel_axis_of(const Request& request) {
  const size_t rank = request.input.shape.size();
  if (rank < 2) return 0;
  if (!request.channels_first) return rank - 1;
  const bool lacks_batch = rank == request.spatial_rank + 1 && rank > 2;
  return lacks_batch ? 0 : 1;
}

Layer start_layer(const Request& request, DType default_output) {
  Layer layer;
  layer.inputs = {request.input};
  layer.channel_axis = channel_axis_of(request);
  layer.rounding = request.rounding;
  // These two have no int16 arithmetic. The delegate leaves such layers to LiteRT.
  if (request.input.dtype == DType::int16) {
    if (layer.rounding == Rounding::xnnpack) layer.rounding = Rounding::litert;
    if (layer.rounding == Rounding::acl) layer.rounding = Rounding::tflite;
  }
  layer.output = {request.output_dtype.value_or(default_output),
                  request.input.shape,
                  {request.output_scale.value_or(0), request.output_zero_point.value_or(0)}};
  require_dtype(request.input.dtype, is_on_devices, "input.dtype");
  require_dtype(layer.output.dtype, is_on_devices, "output.dtype");
  check_zero_point(request.input.quantization.zero_point, request.input.dtype, "input.zero_point");
  check_zero_point(layer.output.quantization.zero_point, layer.output.dtype, "output.zero_point");
  if (is_float(layer.output.dtype) && request.output_scale) {
    throw Error("a float output has no scale",
                R"(Remove it, or add a "quantize" layer after this one.)")
        .at("output.scale");
  }
  return layer;
}

void require_dtype(DType dtype, const std::vector<DType>& allowed, const std::string& key) {
  if (std::find(allowed.begin(), allowed.end(), dtype) != allowed.end()) return;
  std::vector<std::string_view> names;
  names.reserve(allowed.size());
  for (const DType other : allowed) names.push_back(name_of(other));
  throw Error(formatted("this layer cannot have {} here", name_of(dtype)),
              formatted("Use {}.", join(names, " or ")))
      .at(key);
}

void require_dtype(DType dtype, DTypeTest is_allowed, const std::string& key) {
  if (!is_allowed(dtype)) require_dtype(dtype, dtypes_that(is_allowed), key);
}

void require_scale(const Quantization& quantization, const std::string& key) {
  if (quantization.has_scale()) return;
  throw Error("missing", "A quantized tensor needs the real value of one step, such as 0.02.")
      .at(key);
}

void check_zero_point(int64_t zero_point, DType dtype, const std::string& key) {
  if (is_float(dtype)) {
    if (zero_point != 0) throw Error("a float tensor has no zero point", "Remove it.").at(key);
    return;
  }
  const IntegerRange range = range_of(dtype);
  if (range.clamp(zero_point) != zero_point) {
    throw Error(formatted("{} is outside {}", zero_point, name_of(dtype)),
                formatted("Use a zero point from {} to {}.", range.low, range.high))
        .at(key);
  }
}

void inherit_quantization(const Request& request, TensorInfo& output) {
  if (request.output_scale) return;
  const TensorInfo& input = request.input;
  if (size_of(output.dtype) != size_of(input.dtype)) require_scale({}, "output.scale");
  const auto moved = static_cast<int32_t>(range_of(output.dtype).low - range_of(input.dtype).low);
  output.quantization = {input.quantization.scale,
                         request.output_zero_point.value_or(input.quantization.zero_point + moved)};
}

int64_t checked_integer(int64_t value, IntegerRange range, const std::string& key) {
  if (range.clamp(value) == value) return value;
  throw Error("not a valid value",
              formatted("Give a whole number from {} to {}.", range.low, range.high))
      .at(key, std::to_string(value));
}

void check_integers(const std::vector<int64_t>& values, IntegerRange range,
                    const std::string& key) {
  for (size_t i = 0; i < values.size(); ++i) {
    checked_integer(values[i], range, formatted("{}[{}]", key, i));
  }
}

void require_finite(float value, const std::string& key) {
  if (std::isfinite(value)) return;
  throw Error("not a valid value", "Give a number that float32 holds.").at(key);
}

float checked_scale(double scale, const std::string& key) {
  const auto narrowed = static_cast<float>(scale);
  if (narrowed > 0 && std::isnormal(narrowed)) return narrowed;
  throw Error(formatted("{} is no scale", scale), "Give a positive number that float32 holds.")
      .at(key);
}

void check_per_channel(size_t count, int64_t channels, const std::string& key) {
  if (count == 1 || std::cmp_equal(count, channels)) return;
  throw Error(formatted("has {} values for {}", count, counted(channels, "channel")),
              "Give one value, or one for each channel.")
      .at(key);
}

Layer start_computing(const Request& request) {
  const DType dtype = request.input.dtype;
  require_dtype(dtype, holds_reals, "input.dtype");
  Layer layer = start_layer(request, dtype);
  require_dtype(layer.output.dtype, {dtype}, "output.dtype");
  if (is_quantized(dtype)) {
    require_scale(request.input.quantization, "input.scale");
    inherit_quantization(request, layer.output);
  }
  return layer;
}

Layer start_keeping(const Request& request) {
  Layer layer = start_layer(request, request.input.dtype);
  require_dtype(layer.output.dtype, {request.input.dtype}, "output.dtype");
  inherit_quantization(request, layer.output);
  if (layer.output.quantization != request.input.quantization) {
    throw Error("this layer keeps its input's scale and zero point",
                R"(Remove them here, and add a "quantize" layer after this one.)")
        .at("output");
  }
  return layer;
}

Layer finish_layer(Layer layer, Operation operation, const Request& request) {
  element_count(layer.output.shape);  // throws past the limit
  const size_t rank = layer.output.shape.size();
  if (rank != request.input.shape.size()) {
    Request reshaped = request;
    reshaped.input.shape = layer.output.shape;
    layer.channel_axis = channel_axis_of(reshaped);
  }
  layer.operation = std::move(operation);
  return layer;
}

void require_clamp(const Activation& activation) {
  if (activation.is_clamp()) return;
  throw Error("only a clamp, such as relu or clip, can be fused into this layer",
              R"(Add an "activation" layer after this one.)")
      .at("activation");
}

void check_extent(int64_t cells, const std::string& key) {
  if (cells < 1) throw Error("leaves an axis empty", "Keep at least one cell.").at(key);
  if (cells > kMaxExtent) throw Error("an axis is longer than 2^30", "Split the tensor.").at(key);
}

size_t first_spatial_axis(const Request& request) {
  const size_t rank = request.input.shape.size();
  const size_t spatial = request.spatial_rank;
  if (rank != spatial + 1 && rank != spatial + 2) {
    throw Error(formatted("the shape {} has {} axes", to_string(request.input.shape), rank),
                formatted("A {}-D layer takes {}, or {} without the batch.", spatial, spatial + 2,
                          spatial + 1))
        .at("input");
  }
  return rank - spatial - (request.channels_first ? 0 : 1);
}

Tensor stored_value(const Request& request, double real, const std::string& key) {
  const TensorInfo& input = request.input;
  Tensor fill(input.dtype, {});
  try {
    if (input.quantization.has_scale()) {
      fill.set_integer(0, quantize_value(static_cast<float>(real), input.quantization, input.dtype,
                                         request.rounding));
    } else {
      set_checked(fill, 0, real + input.quantization.zero_point, true);
    }
  } catch (const Error& error) {
    throw error.at(key);
  }
  return fill;
}

void check_partner(const TensorInfo& first, const TensorInfo& other, size_t index) {
  const std::string key = formatted("inputs[{}]", index);
  require_dtype(other.dtype, {first.dtype}, key + ".dtype");
  check_zero_point(other.quantization.zero_point, other.dtype, key + ".zero_point");
  if (first.quantization.has_scale()) require_scale(other.quantization, key + ".scale");
}

size_t checked_axis(int64_t axis, size_t rank, const std::string& key) {
  const auto count = static_cast<int64_t>(rank);
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
  throw Error(formatted("a tensor of rank {} has no axis {}", rank, axis),
              "Count axes from 0, or from -1 at the end.")
      .at(key);
}

}  // namespace convrun

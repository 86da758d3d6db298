#include "ops/convolution/request.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "ops/convolution/weight_layout.h"
#include "ops/validation.h"

namespace convrun {
namespace {

Axis make_axis(const ConvolutionRequest& request, size_t index, int64_t input, int64_t kernel) {
  const Padding& padding = request.padding;
  Axis axis{
      input, 0, kernel, request.strides[index], request.dilations[index], padding.before[index]};
  const int64_t window = span_of(axis);
  const int64_t pads = padding.before[index] + padding.after[index];
  if (request.kind == ConvolutionKind::transposed) {
    const int64_t reached = (input - 1) * axis.stride + window + request.output_padding[index];
    axis.output = padding.mode == PadMode::given ? reached - pads : input * axis.stride;
    if (padding.mode != PadMode::given) axis.pad = pad_before(reached - axis.output, padding.mode);
    if (axis.output < 1) {
      throw Error(formatted("cut {} cells off an axis of {}", pads, reached), "Use smaller pads.")
          .at("pads");
    }
  } else if (padding.mode != PadMode::given) {
    axis.output = ceil_div(input, axis.stride);
    axis.pad = pad_before((axis.output - 1) * axis.stride + window - input, padding.mode);
  } else if (input + pads >= window) {
    axis.output = (input + pads - window) / axis.stride + 1;
  } else {
    throw Error(formatted("a window of {} does not fit a padded input of {} on spatial axis {}",
                          window, input + pads, index),
                "Add pads, or use a larger input.")
        .at("weights");
  }
  if (std::max({input + pads, axis.output, window}) > kMaxExtent) {
    throw Error("a spatial axis is longer than 2^30", "Split the tensor along it.").at("input");
  }
  return axis;
}

void set_channels(const Request& request, const ConvolutionRequest& given, const Shape& input,
                  Convolution& conv) {
  const Shape& weights = conv.weights.shape();
  const bool depthwise = given.kind == ConvolutionKind::depthwise;
  conv.input_channels = request.channels_first ? input[1] : input.back();
  conv.output_channels = weights.front();
  conv.groups = depthwise ? conv.input_channels : given.groups;
  const int64_t taken = channels_taken(request, given);
  const bool fits = weights.back() * conv.groups == conv.input_channels &&
                    (taken == 0 || taken == conv.input_channels) &&
                    (!depthwise || conv.output_channels % conv.groups == 0);
  if (!fits) {
    throw Error(formatted("the shape {}, read as {}{}, does not fit the {} of the input {}",
                          to_string(given.weights.shape()),
                          given.weight_layout.empty()
                              ? default_weight_layout(given.kind, request.spatial_rank,
                                                      request.channels_first)
                              : given.weight_layout,
                          given.groups > 1 ? formatted(" in {} groups", given.groups) : "",
                          counted(conv.input_channels, "channel"), to_string(request.input.shape)),
                "Check layout, weights.layout and groups.")
        .at("weights");
  }
  if (conv.output_channels % conv.groups != 0) {
    throw Error(formatted("does not divide the {} output channels", conv.output_channels),
                "Correct groups or the weights.")
        .at("groups");
  }
}

void set_spatial_geometry(const Request& request, const ConvolutionRequest& given, Layer& layer,
                          Convolution& conv) {
  const size_t rank = request.spatial_rank;
  Shape shape = request.input.shape;
  const bool lacks_batch = shape.size() == rank + 1;
  if (lacks_batch) shape.insert(shape.begin(), 1);
  if (shape.size() != rank + 2) {
    throw Error(formatted("the shape {} has rank {}", to_string(shape), shape.size()),
                formatted("A {}-D convolution takes {} axes, or {} without the batch.", rank,
                          rank + 2, rank + 1))
        .at("input");
  }
  conv.batch = shape[0];
  conv.input_channels_first = request.channels_first;
  set_channels(request, given, shape, conv);
  const size_t first_spatial = request.channels_first ? 2 : 1;
  for (size_t i = 0; i < rank; ++i) {
    Axis& axis = conv.axes[3 - rank + i];
    axis = make_axis(given, i, shape[first_spatial + i], conv.weights.shape()[1 + i]);
    shape[first_spatial + i] = axis.output;
  }
  layer.channel_axis = request.channels_first ? 1 : rank + 1;
  shape[layer.channel_axis] = conv.output_channels;
  if (lacks_batch) {
    shape.erase(shape.begin());
    --layer.channel_axis;
  }
  layer.output.shape = shape;
}

// Each remainder of a transposed layer's strides is a launch of its own.
void check_phases(const Convolution& conv) {
  constexpr int64_t kMostPhases = 1 << 16;
  int64_t phases = 1;
  for (const Axis& axis : conv.axes) phases *= std::min(axis.stride, axis.output);
  if (conv.kind != ConvolutionKind::transposed || phases <= kMostPhases) return;
  throw Error(formatted("their product is {}, and a transposed layer's limit is 2^16", phases),
              "Use two layers.")
      .at("strides");
}

void set_row_geometry(const Request& request, Layer& layer, Convolution& conv) {
  conv.output_channels = conv.weights.shape()[0];
  conv.input_channels = conv.weights.shape()[1];
  if (request.input.size() % conv.input_channels != 0) {
    throw Error(formatted("rows of {} do not divide the input {}", conv.input_channels,
                          to_string(request.input.shape)),
                R"(For weights stored as [inputs, outputs], set weights.layout to "io".)")
        .at("weights");
  }
  conv.batch = request.input.size() / conv.input_channels;
  layer.output.shape = {conv.batch, conv.output_channels};
  if (request.input.shape.size() == 1 && conv.batch == 1)
    layer.output.shape = {conv.output_channels};
  layer.channel_axis = layer.output.shape.size() - 1;
}

Tensor checked_bias(const Tensor& bias, DType dtype, int64_t channels) {
  if (bias.empty()) return {dtype, {channels}};
  if (bias.size() != channels) {
    throw Error(formatted("has {} for {}", counted(bias.size(), "value"),
                          counted(channels, "output channel")),
                "Give one for each.")
        .at("bias");
  }
  try {
    return bias.converted(dtype).reshaped({channels});
  } catch (const Error& error) {
    throw error.at("bias");
  }
}

void set_float_arithmetic(const ConvolutionRequest& given, const Layer& layer, Convolution& conv) {
  require_dtype(layer.output.dtype, is_float, "output.dtype");
  if (!given.weight_scales.empty()) {
    throw Error("a float input needs float weights, without a scale",
                "Dequantize the weights, or quantize the input.")
        .at("weights.scale");
  }
  require_dtype(conv.weights.dtype(), is_float, "weights.dtype");
  for (const int32_t zero_point : given.weight_zero_points) {
    check_zero_point(zero_point, conv.weights.dtype(), "weights.zero_point");
  }
  conv.weights = conv.weights.converted(layer.input().dtype);
  conv.weight_quantization.resize(conv.output_channels);
  conv.bias = checked_bias(given.bias, DType::float32, conv.output_channels);
}

void set_weight_quantization(const ConvolutionRequest& given, Convolution& conv) {
  const auto scales = given.weight_scales.empty() ? std::vector<float>{0} : given.weight_scales;
  const auto zero_points =
      given.weight_zero_points.empty() ? std::vector<int32_t>{0} : given.weight_zero_points;
  check_per_channel(scales.size(), conv.output_channels, "weights.scale");
  check_per_channel(zero_points.size(), conv.output_channels, "weights.zero_point");
  conv.per_channel_scales = scales.size() > 1;
  for (int64_t channel = 0; channel < conv.output_channels; ++channel) {
    const int32_t zero_point = zero_points[channel % zero_points.size()];
    check_zero_point(zero_point, conv.weights.dtype(), "weights.zero_point");
    conv.weight_quantization.push_back({scales[channel % scales.size()], zero_point});
  }
}

void set_integer_arithmetic(const Request& request, const ConvolutionRequest& given, Layer& layer,
                            Convolution& conv) {
  require_dtype(conv.weights.dtype(), {DType::uint8, DType::int8}, "weights.dtype");
  require_dtype(layer.output.dtype, {DType::uint8, DType::int8, DType::int16, DType::int32},
                "output.dtype");
  set_weight_quantization(given, conv);
  // In TensorFlow Lite, an int32 bias asks for 32-bit sums.
  const bool asks_for_32_bits =
      !given.bias.empty() && given.bias.dtype() == DType::int32 && !is_onnx(layer.rounding);
  const bool is_wide = layer.input().dtype == DType::int16 && !asks_for_32_bits;
  conv.bias = checked_bias(given.bias, is_wide ? DType::int64 : DType::int32, conv.output_channels);
  if (layer.output.dtype == DType::int32) {
    if (conv.activation.function == Function::identity) return;
    throw Error("an int32 output holds the accumulators, which take no activation",
                "Remove it, or ask for a quantized output.")
        .at("activation");
  }
  require_scale(request.input.quantization, "input.scale");
  require_scale(conv.weight_quantization.front(), "weights.scale");
  inherit_quantization(request, layer.output);
  if (conv.activation.is_clamp()) return;
  if (!given.activation_input.has_scale()) {
    throw Error(formatted("missing: {} is no clamp, so the sums are requantized before it",
                          kFunctionNames.of(conv.activation.function)),
                "Give the activation the input_scale and input_zero_point of that step.")
        .at("activation.input_scale");
  }
  check_zero_point(given.activation_input.zero_point, layer.output.dtype,
                   "activation.input_zero_point");
  conv.activation_input = given.activation_input;
}

}  // namespace

Layer make_convolution(const Request& request, const ConvolutionRequest& convolution) {
  const DType dtype = request.input.dtype;
  require_dtype(dtype, holds_reals, "input.dtype");
  Layer layer = start_layer(request, dtype);
  Convolution conv;
  conv.kind = convolution.kind;
  conv.activation = checked_activation(convolution.activation);
  checked_integer(convolution.groups, {1, INT32_MAX}, "groups");
  conv.math = dtype == DType::float32 ? convolution.math : Math::strict;
  conv.weights = canonical_weights(request, convolution);
  if (conv.kind == ConvolutionKind::fully_connected) {
    set_row_geometry(request, layer, conv);
  } else {
    set_spatial_geometry(request, convolution, layer, conv);
  }
  element_count(layer.output.shape);  // throws past the limit
  check_phases(conv);
  if (conv.weights.size() > kMaxExtent) {
    throw Error("has more than 2^30 elements", "Split the output channels.").at("weights");
  }
  if (is_float(dtype)) {
    set_float_arithmetic(convolution, layer, conv);
  } else {
    set_integer_arithmetic(request, convolution, layer, conv);
  }
  if (conv.activation.function == Function::prelu) {
    conv.activation.slope =
        align_slope(conv.activation.slope, layer.output.shape, layer.channel_axis);
  }
  layer.operation = std::move(conv);
  return layer;
}

}  // namespace convrun

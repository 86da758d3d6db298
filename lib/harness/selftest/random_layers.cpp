#include "harness/selftest/random_layers.h"

#include <cmath>

#include "core/random.h"
#include "ops/convolution/request.h"

namespace convrun {
namespace {

int32_t middling_zero_point(Dice& dice, DType dtype) {
  const int64_t unit = dtype == DType::int16 ? 256 : 1;
  return static_cast<int32_t>(range_of(dtype).low + unit * dice.between(100, 150));
}

Shape tensor_shape(const ConvolutionSpec& spec) {
  Shape shape = spec.size;
  shape.insert(spec.channels_first ? shape.begin() : shape.end(), spec.inputs);
  shape.insert(shape.begin(), spec.batch);
  return shape;
}

void quantize(const ConvolutionSpec& spec, Request& request, ConvolutionRequest& conv) {
  Dice dice(spec.seed);
  const DType output = spec.output_dtype.value_or(spec.dtype);
  const DType weights = conv.weights.dtype();
  // A sum of n products of random bytes has a deviation near 5500 * sqrt(n).
  const int64_t products = conv.weights.size() / spec.outputs;
  float step = 120 * std::sqrt(static_cast<float>(products)) / spec.gain;
  step *= (is_8bit(spec.dtype) ? 1.0F : 256.0F) / (output == DType::int16 ? 256.0F : 1.0F);
  if (spec.exact_ties) step = std::exp2(std::round(std::log2(step)));
  request.input.quantization = {spec.exact_ties ? 0.25F : 0.021F,
                                middling_zero_point(dice, spec.dtype)};
  for (int64_t channel = 0; channel < spec.outputs; ++channel) {
    const float spread = spec.exact_ties ? 1 : static_cast<float>(dice.between(700, 1300)) / 1000;
    conv.weight_scales.push_back(0.0625F * spread / step / request.input.quantization.scale);
    conv.weight_zero_points.push_back(spec.weight_zero_points
                                          ? middling_zero_point(dice, weights)
                                          : static_cast<int32_t>(range_of(weights).low + 128));
  }
  if (output == DType::int32) return;
  conv.activation_input = {0.0625F, middling_zero_point(dice, output)};
  request.output_scale = conv.activation.is_clamp() ? 0.0625F : 0.04F;
  request.output_zero_point = middling_zero_point(dice, output);
}

}  // namespace

Trial convolution_trial(const ConvolutionSpec& spec) {
  const bool is_rows = spec.kind == ConvolutionKind::fully_connected;
  Request request;
  request.input = {spec.dtype, is_rows ? Shape{spec.batch, spec.inputs} : tensor_shape(spec), {}};
  request.output_dtype = spec.output_dtype;
  request.channels_first = spec.channels_first;
  request.spatial_rank = is_rows ? 0 : spec.size.size();
  request.rounding = spec.rounding;

  Shape weight_shape = is_rows ? Shape() : spec.kernel;
  weight_shape.insert(weight_shape.begin(), spec.outputs);
  weight_shape.push_back(spec.inputs / spec.groups);
  ConvolutionRequest conv;
  conv.kind = spec.kind;
  const bool is_int16 = spec.dtype == DType::int16;
  conv.weights = random_tensor(spec.weight_dtype.value_or(is_int16 ? DType::int8 : spec.dtype),
                               weight_shape, spec.seed + 1);
  conv.weight_layout = formatted("o{}i", std::string_view("dhw").substr(3 - request.spatial_rank));
  conv.bias = random_tensor(is_float(spec.dtype) ? DType::float32 : DType::int32, {spec.outputs},
                            spec.seed + 2);
  if (is_int16) conv.bias = conv.bias.converted(DType::int64);
  conv.strides = spec.strides;
  conv.dilations = spec.dilations;
  conv.padding = spec.padding;
  conv.groups = spec.groups;
  conv.math = spec.math;
  conv.activation = Activation::of(spec.activation);
  if (spec.activation == Function::prelu) {
    conv.activation.slope = random_tensor(DType::float32, {spec.outputs}, spec.seed + 3);
  }
  if (is_quantized(spec.dtype)) quantize(spec, request, conv);
  Layer layer = make_convolution(request, conv);
  if (spec.slope_per_element) {
    conv.activation.slope = random_tensor(DType::float32, layer.output.shape, spec.seed + 3);
    layer = make_convolution(request, conv);
  }
  return {formatted(
              "{} -> {}, kind {}, weights {}, groups {}, strides {}, dilations {}, {}, {}, seed {}",
              to_string(layer.input()), to_string(layer.output), static_cast<int>(spec.kind),
              to_string(weight_shape), spec.groups, join(spec.strides), join(spec.dilations),
              kFunctionNames.of(spec.activation), kRoundingNames.of(spec.rounding), spec.seed),
          layer,
          {random_tensor(spec.dtype, request.input.shape, spec.seed)}};
}

ConvolutionSpec random_spec(DType dtype, uint64_t seed) {
  Dice dice(seed);
  ConvolutionSpec spec;
  spec.dtype = dtype;
  spec.seed = seed;
  spec.kind = dice.between(0, 4) == 0 ? ConvolutionKind::transposed : ConvolutionKind::ordinary;
  spec.batch = dice.between(1, 3);
  const int64_t rank = dice.among({1, 2, 2, 2, 3});
  spec.size = spec.kernel = Shape(rank);
  spec.padding.mode = dice.between(0, 2) == 0 ? PadMode::same : PadMode::given;
  for (int64_t axis = 0; axis < rank; ++axis) {
    spec.kernel[axis] = dice.among({1, 2, 3, 3, rank == 3 ? 3 : 5});
    spec.strides[axis] = dice.among({1, 1, 1, 2, 2, 3});
    spec.dilations[axis] = dice.among({1, 1, 1, 2});
    spec.padding.before[axis] = dice.between(0, 2);
    spec.padding.after[axis] = dice.between(0, 2);
    const int64_t window = (spec.kernel[axis] - 1) * spec.dilations[axis] + 1;
    spec.size[axis] = std::max<int64_t>(window, 5) + dice.between(0, rank == 1   ? 300
                                                                     : rank == 2 ? 18
                                                                                 : 3);
  }
  const bool depthwise = dice.between(0, 3) == 0;
  spec.groups = depthwise ? dice.among({3, 8, 16, 21, 48}) : dice.among({1, 1, 1, 1, 2, 3, 8});
  const int64_t widest = spec.groups > 3 ? 4 : 80;
  spec.inputs = spec.groups * (depthwise ? 1 : dice.among({1, 3, 4, 7, 16, 24, 32, 64, widest}));
  spec.outputs = spec.groups *
                 (depthwise ? dice.among({1, 1, 1, 2}) : dice.among({1, 3, 8, 16, 33, 64, widest}));
  spec.channels_first = dice.between(0, 5) == 0;
  spec.weight_zero_points = dice.between(0, 2) == 0;
  spec.activation = dice.between(0, 1) == 0 ? Function::relu6 : Function::identity;
  return spec;
}

}  // namespace convrun

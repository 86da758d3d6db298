// TensorFlow Lite's operators with weights.

#include <algorithm>
#include <cfloat>

#include "models/parameters.h"
#include "models/tflite/operator.h"
#include "ops/convolution/keys.h"
#include "ops/copy/reshape.h"

namespace convrun {
namespace {

using tflite::Code;

Shape shape_of_rank(const Operand& operand, size_t rank) {
  element_count(operand.info.shape);  // throws for an empty one
  if (operand.rank() == rank) return operand.info.shape;
  throw damaged(formatted("tensor \"{}\" has {} axes, not {}", operand.name, operand.rank(), rank));
}

// A hybrid layer has float inputs and 8-bit weights. These are int8 whatever the file calls them,
// and have no zero point.
Operand as_signed(Operand weights) {
  const Tensor stored = weights.values();
  weights.data =
      Tensor(DType::int8, stored.shape(), {stored.bytes().begin(), stored.bytes().end()});
  weights.info.quantization.zero_point = 0;
  for (Quantization& channel : weights.channels) channel.zero_point = 0;
  if (weights.channels.empty() && !weights.info.quantization.has_scale()) {
    throw damaged(formatted("its weights \"{}\" have no scale", weights.name));
  }
  return weights;
}

Operand rounded_away(Formulas& f, const Operand& x) {
  const Operand raised = f.apply(Arithmetic::add, f.apply(Function::abs, x), 0.5);
  const Operand magnitude = f.apply(Function::floor, raised);
  return f.apply(Arithmetic::mul, magnitude, f.apply(Function::sign, x));
}

// These two give the real values of what floats are quantized to, over their range along some axes.
// A picture's values often lie on ties, so each operation is the one that TensorFlow Lite takes.
Operand symmetrically_rounded(Formulas f, const Operand& x, const std::vector<int64_t>& axes) {
  const Operand most_steps = scalar_of(x.info.dtype, INT8_MAX);
  const Operand largest = f.total(Total::max, f.apply(Function::abs, x), axes);
  const Operand range = f.apply(Arithmetic::maximum, largest, INT8_MAX * FLT_MIN);
  const Operand factor = f.apply(Arithmetic::div, most_steps, range);
  const Operand steps = rounded_away(f, f.apply(Arithmetic::mul, x, factor));
  return f.apply(Arithmetic::mul, steps, f.apply(Arithmetic::div, range, most_steps));
}

Operand asymmetrically_rounded(Formulas f, const Operand& x, const std::vector<int64_t>& axes) {
  const Operand high = f.apply(Arithmetic::maximum, f.total(Total::max, x, axes), 0);
  const Operand low = f.apply(Arithmetic::minimum, f.total(Total::min, x, axes), 0);
  const Operand range =
      f.apply(Arithmetic::maximum, f.apply(Arithmetic::sub, high, low), UINT8_MAX * FLT_MIN);
  const Operand scale = f.apply(Arithmetic::div, range, UINT8_MAX);
  const Operand below = f.apply(Arithmetic::mul, f.apply(Arithmetic::div, low, range), -UINT8_MAX);
  const Operand zero_point = rounded_away(f, f.apply(Arithmetic::add, below, INT8_MIN));
  const Operand steps =
      rounded_away(f, f.apply(Arithmetic::mul, x, f.apply(Function::reciprocal, scale)));
  const Operand stored = f.apply(Activation::of(Function::clip, INT8_MIN, INT8_MAX),
                                 f.apply(Arithmetic::add, steps, zero_point));
  return f.apply(Arithmetic::mul, f.apply(Arithmetic::sub, stored, zero_point), scale);
}

// The real values of what a hybrid layer quantizes each item of its batch to.
Operand as_if_quantized(TfliteOperator& op, Operand data, const Operand& weights,
                        ConvolutionKind kind) {
  bool is_asymmetric = kind != ConvolutionKind::ordinary || !weights.channels.empty();
  if (kind == ConvolutionKind::fully_connected) {
    is_asymmetric = op.options<tflite::FullyConnected>().is_asymmetric();
    const Shape rows = filled_shape({-1, shape_of_rank(weights, 2).back()}, data.info.size());
    if (rows != data.shape()) data = op.builder().reshaped(data, rows);
  }
  const std::vector<int64_t> item = axes_from(1, data);
  return is_asymmetric ? asymmetrically_rounded(op.formulas(), data, item)
                       : symmetrically_rounded(op.formulas(), data, item);
}

// Where there is a bias, its own type says so.
bool asks_for_32bit_sums(const TfliteOperator& op) {
  constexpr auto kInt32 = static_cast<int8_t>(tflite::ElementType::INT32);
  return op.options<tflite::Conv>().bias_type() == kInt32 ||
         op.options<tflite::TransposeConv>().bias_type() == kInt32 ||
         op.options<tflite::FullyConnected>().bias_type() == kInt32;
}

// The input of a transposed convolution stands after its weights, and its bias after that.
Operand weighted(TfliteOperator& op, ConvolutionRequest conv, const std::string& weight_layout) {
  const size_t data_place = conv.kind == ConvolutionKind::transposed ? 2 : 0;
  const size_t bias_place = conv.kind == ConvolutionKind::transposed ? 3 : 2;
  Operand data = op.input(data_place);
  const Operand weights = op.input(1);
  if (!weights.channels.empty() && weights.channel_axis != weight_layout.find('o')) {
    throw Unsupported("with scales along another axis than the outputs'");
  }
  if (is_float(data.info.dtype) && is_8bit(weights.info.dtype)) {
    data = as_if_quantized(op, data, weights, conv.kind);
    set_weights(conv, weights, as_signed(weights).real_values());
  } else {
    set_weights(conv, weights, weights.values());
  }
  conv.weight_layout = weight_layout;
  if (const Dilation* dilation = op.dilation()) {
    conv.dilations = dilation->dilations;
    conv.padding = dilation->padding;
  }
  if (op.has_input(bias_place)) {
    conv.bias = op.exact_values(bias_place);
  } else if (data.info.dtype == DType::int16 && asks_for_32bit_sums(op)) {
    conv.bias = Tensor(DType::int32, {shape_of_rank(weights, weight_layout.size()).front()});
  }
  return op.computing(convolution_op(conv, weight_layout.size() - 2), {data});
}

template <typename Options>
ConvolutionRequest convolution_of(const Options& options, ConvolutionKind kind) {
  auto conv = windowed<ConvolutionRequest>(options);
  conv.kind = kind;
  conv.activation = fused_activation(options.fused());
  return conv;
}

Operand conv2d(TfliteOperator& op) {
  ConvolutionRequest conv = convolution_of(op.options<tflite::Conv>(), ConvolutionKind::ordinary);
  conv.groups =
      std::max<int64_t>(shape_of_rank(op.input(0), 4)[3] / shape_of_rank(op.input(1), 4)[3], 1);
  return weighted(op, conv, "ohwi");
}

Operand depthwise_conv2d(TfliteOperator& op) {
  return weighted(op, convolution_of(op.options<tflite::Depthwise>(), ConvolutionKind::depthwise),
                  "ihwo");
}

Operand conv3d(TfliteOperator& op) {
  const auto& given = op.options<tflite::Conv3d>();
  ConvolutionRequest conv = convolution_of(given, ConvolutionKind::ordinary);
  conv.strides = per_axis({given.stride_z(), given.stride_y(), given.stride_x()}, 3, 1, "strides");
  conv.dilations =
      per_axis({given.dilation_z(), given.dilation_y(), given.dilation_x()}, 3, 1, "dilations");
  return weighted(op, conv, "dhwio");
}

// Its padding is that of the forward convolution, from the stated output back to the input.
Operand transposed_conv2d(TfliteOperator& op) {
  ConvolutionRequest conv =
      convolution_of(op.options<tflite::TransposeConv>(), ConvolutionKind::transposed);
  const bool is_padded = std::exchange(conv.padding.mode, PadMode::given) == PadMode::same;
  const Shape output = op.input(0).integers();
  if (output.size() != 4) throw damaged("the output's shape does not have 4 axes");
  for (const size_t axis : {1, 2}) {
    const int64_t stride = conv.strides[axis - 1];
    const int64_t kernel = shape_of_rank(op.input(1), 4)[axis];
    const int64_t pads =
        is_padded ? (output[axis] - 1) / stride * stride + kernel - output[axis] : 0;
    const int64_t cells = std::min<int64_t>(shape_of_rank(op.input(2), 4)[axis], INT32_MAX);
    set_transposed_axis(conv, axis - 1, (cells - 1) * stride + kernel,
                        std::max<int64_t>(pads, 0) / 2, output[axis]);
  }
  return weighted(op, conv, "ohwi");
}

Operand fully_connected(TfliteOperator& op) {
  const auto& given = op.options<tflite::FullyConnected>();
  if (given.quant_spec() != nullptr && given.quant_spec()->size() > 0) {
    throw Unsupported("with a quant_spec");
  }
  if (given.weight_format() != 0) throw Unsupported("with shuffled weights");
  ConvolutionRequest conv;
  conv.kind = ConvolutionKind::fully_connected;
  conv.activation = fused_activation(given.fused());
  const Operand rows = weighted(op, conv, "oi");
  Shape shape = given.keep_axes() && op.input(0).rank() > 0 ? op.input(0).shape() : Shape{-1, 0};
  shape.back() = rows.info.shape.back();
  shape = filled_shape(shape, rows.info.size());
  return shape == rows.info.shape ? rows : op.builder().reshaped(rows, shape);
}

}  // namespace

TfliteConversions tflite_convolutions() {
  return {{Code::CONV_2D, conv2d},
          {Code::DEPTHWISE_CONV_2D, depthwise_conv2d},
          {Code::CONV_3D, conv3d},
          {Code::TRANSPOSE_CONV, transposed_conv2d},
          {Code::FULLY_CONNECTED, fully_connected}};
}

}  // namespace convrun

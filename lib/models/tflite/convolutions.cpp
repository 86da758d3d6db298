// TensorFlow Lite's operators with weights.

#include <algorithm>

#include "models/parameters.h"
#include "models/tflite/hybrid.h"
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

// The real values of what a hybrid layer quantizes each item of its batch to.
Operand hybrid_input(TfliteOperator& op, Operand data, const Operand& weights,
                     ConvolutionKind kind) {
  bool is_asymmetric = kind != ConvolutionKind::ordinary || !weights.channels.empty();
  if (kind == ConvolutionKind::fully_connected) {
    is_asymmetric = op.options<tflite::FullyConnected>().is_asymmetric();
    const Shape rows = filled_shape({-1, shape_of_rank(weights, 2).back()}, data.info.size());
    if (rows != data.shape()) data = op.builder().reshaped(data, rows);
  }
  return as_if_quantized(op.formulas(), data, axes_from(1, data), is_asymmetric);
}

// Where there is a bias, its own type says so.
bool asks_for_32bit_sums(const TfliteOperator& op) {
  constexpr auto kInt32 = static_cast<int8_t>(tflite::ElementType::INT32);
  return op.options<tflite::Conv>().bias_type() == kInt32 ||
         op.options<tflite::TransposeConv>().bias_type() == kInt32 ||
         op.options<tflite::FullyConnected>().bias_type() == kInt32;
}

// The input of a TRANSPOSE_CONV stands after its weights, and its bias after that.
Operand weighted(TfliteOperator& op, ConvolutionRequest conv, const std::string& weight_layout) {
  const size_t data_place = op.code() == Code::TRANSPOSE_CONV ? 2 : 0;
  const size_t bias_place = op.code() == Code::TRANSPOSE_CONV ? 3 : 2;
  Operand data = op.input(data_place);
  const Operand weights = op.input(1);
  if (!weights.channels.empty() && weights.channel_axis != weight_layout.find('o')) {
    throw Unsupported("with scales along another axis than the outputs'");
  }
  if (is_float(data.info.dtype) && is_8bit(weights.info.dtype)) {
    data = hybrid_input(op, data, weights, conv.kind);
    set_weights(conv, weights, hybrid_weights(weights));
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

// MediaPipe's operator. Its options are the padding, 1 for same and 2 for valid, and the strides
// along x and y.
Operand transposed_with_bias(TfliteOperator& op) {
  if (op.name() != "Convolution2DTransposeBias") throw Unsupported();
  const std::vector<int64_t> given = op.custom_options();
  if (given.size() != 3 || (given[0] != 1 && given[0] != 2))
    throw Unsupported("with these options");
  ConvolutionRequest conv;
  conv.kind = ConvolutionKind::transposed;
  conv.strides = per_axis({given[2], given[1]}, 2, 1, "strides");
  for (const size_t axis : {1, 2}) {
    const int64_t covered = (shape_of_rank(op.input(0), 4)[axis] - 1) % conv.strides[axis - 1] + 1;
    const int64_t pads =
        given[0] == 1 ? std::max<int64_t>(shape_of_rank(op.input(1), 4)[axis] - covered, 0) : 0;
    conv.padding.before[axis - 1] = pads / 2;
    conv.padding.after[axis - 1] = pads - pads / 2;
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
  const Operand rows = op.input(1).origin == Origin::layer
                           ? rows_times_computed(op, conv.activation)
                           : weighted(op, conv, "oi");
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
          {Code::CUSTOM, transposed_with_bias},
          {Code::FULLY_CONNECTED, fully_connected}};
}

}  // namespace convrun

// ONNX's convolutions and matrix products, with what can be folded into them.

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "models/constants.h"
#include "models/onnx_importer.h"
#include "ops/connector_requests.h"
#include "ops/weight_layout.h"

namespace convrun {
namespace {

using Fusing = OnnxImporter::Fusing;

// A convolution or a fully connected layer, before its arithmetic is chosen.
struct Weighted {
  Operand data, weights;
  std::optional<Operand> bias;
  ConvolutionKind kind = ConvolutionKind::ordinary;
  size_t spatial_rank = 0;
  int64_t groups = 1;
  // Of the operator's output. What follows it is folded in only where this is not 0.
  size_t output_rank = 0;
  size_t channel_axis = 1;
  float gain = 1;
  Draft draft;

  [[nodiscard]] bool is_transposed() const { return kind == ConvolutionKind::transposed; }

  // As [output][spatial axes][input of the group].
  [[nodiscard]] Tensor canonical(const Tensor& values) const {
    Request request;
    request.channels_first = true;
    request.spatial_rank = spatial_rank;
    ConvolutionRequest convolution;
    convolution.kind = kind;
    convolution.weights = values;
    convolution.groups = groups;
    return canonical_weights(request, convolution);
  }

  [[nodiscard]] bool has_8bit_weights() const {
    const bool scales_outputs =
        is_transposed() ? weights.channel_axis == 1 && groups == 1 : weights.channel_axis == 0;
    return weights.is_dequantized && is_8bit(weights.info.dtype) && gain == 1 &&
           (weights.channels.empty() || scales_outputs);
  }
};

bool gives_sums(const OnnxNode& node) { return node.type.ends_with("Integer"); }

// One value for each output channel, if the tensor varies along no other axis.
std::optional<Tensor> per_channel(const Tensor& tensor, size_t rank, size_t axis,
                                  int64_t channels) {
  const Shape shape = with_rank(tensor.shape(), rank);
  if (shape.size() != rank || shape[axis] != tensor.size()) return std::nullopt;
  if (tensor.size() != 1 && tensor.size() != channels) return std::nullopt;
  return tensor.reshaped({tensor.size()}).broadcast({channels});
}

// The factors and offsets of the next operator, if that is all it does.
std::optional<std::pair<Tensor, Tensor>> following_affine(const OnnxImporter& onnx,
                                                          const Weighted& layer, int64_t channels) {
  const OnnxNode* next = onnx.follower();
  if (next == nullptr || layer.output_rank == 0) return std::nullopt;
  if (next->type == "BatchNormalization" && layer.channel_axis == 1) {
    auto affine = affine_of(onnx, *next);
    return affine && affine->first.size() == channels ? affine : std::nullopt;
  }
  if ((next->type != "Add" && next->type != "Mul") || next->has("axis")) return std::nullopt;
  const std::optional<Operand> partner = onnx.follower_partner();
  if (!partner || !partner->is_constant()) return std::nullopt;
  const std::optional<Tensor> values =
      per_channel(partner->real_values(), layer.output_rank, layer.channel_axis, channels);
  if (!values) return std::nullopt;
  const Tensor zeros(DType::float32, {channels});
  if (next->type == "Mul") return std::pair{*values, zeros};
  return std::pair{mapped(zeros, DType::float32, [](double) { return 1; }), *values};
}

void set_float_arithmetic(OnnxImporter& onnx, Weighted& layer) {
  layer.data = onnx.real(layer.data);
  if (!is_float(layer.data.info.dtype)) throw Unsupported("on integers");
  Tensor weights = layer.canonical(layer.weights.real_values());
  const int64_t channels = weights.shape().front();
  Tensor bias = layer.bias
                    ? layer.bias->real_values().converted(DType::float32).reshaped({channels})
                    : Tensor(DType::float32, {channels});
  std::vector<double> factors(channels, layer.gain);
  while (const auto affine = following_affine(onnx, layer, channels)) {
    bias = combined(combined(bias, affine->first, std::multiplies()), affine->second, std::plus());
    for (int64_t c = 0; c < channels; ++c) factors[c] *= affine->first.at(c);
    onnx.absorb();
  }
  if (std::ranges::count(factors, 1.0) != channels) {
    Tensor scaled(DType::float32, weights.shape());
    const int64_t run = weights.size() / channels;
    for (int64_t i = 0; i < scaled.size(); ++i) scaled.set(i, weights.at(i) * factors[i / run]);
    weights = scaled;
  }
  if (layer.output_rank != 0) onnx.absorb_activation(Fusing::activation, layer.draft);
  layer.draft.set_weights(layer.weights, weights);
  layer.draft.files["/bias"] = bias;
}

// In steps of the sums. A quantizer's own is that already.
Tensor integer_bias(const Weighted& layer, int64_t channels) {
  const Operand& bias = *layer.bias;
  Tensor stored = bias.values().reshaped({channels});
  if (!bias.is_dequantized && stored.dtype() == DType::int32) return stored;
  const auto quantization = [](const Operand& operand, int64_t channel) {
    return operand.channels.empty() ? operand.info.quantization : operand.channels.at(channel);
  };
  Tensor result(DType::int32, {channels});
  for (int64_t c = 0; c < channels; ++c) {
    const float step = layer.data.info.quantization.scale * quantization(layer.weights, c).scale;
    const Quantization own = bias.is_dequantized ? quantization(bias, c) : Quantization{1, 0};
    const double ratio = double{own.scale} / step;
    const double factor = std::abs(ratio - 1) < 1e-6 ? 1 : ratio;
    set_saturated(result, c, std::nearbyint((stored.at(c) - own.zero_point) * factor));
  }
  return result;
}

// ConvInteger and MatMulInteger.
void set_summing_arithmetic(OnnxImporter& onnx, Weighted& layer) {
  const std::vector<int64_t> input_zero = onnx.integers("", 2);
  if (input_zero.size() > 1) throw Unsupported("with a zero point for each row");
  layer.data.info.quantization = {1, input_zero.empty() ? 0 : wrap32(input_zero.front())};
  std::vector<Quantization> channels;
  for (const int64_t zero_point : onnx.integers("", 3)) channels.push_back({1, wrap32(zero_point)});
  layer.weights.set_quantization(channels, 0);
  layer.draft.set_weights(layer.weights, layer.canonical(layer.weights.values()));
  layer.draft.set_output(DType::int32, {});
}

std::string op_of(const Weighted& layer) {
  if (layer.kind == ConvolutionKind::fully_connected) return "fully_connected";
  if (layer.is_transposed()) return formatted("transpose_conv{}d", layer.spatial_rank);
  const bool is_depthwise =
      layer.spatial_rank == 2 && layer.groups > 1 && layer.groups == layer.data.shape()[1];
  return is_depthwise ? "depthwise_conv2d" : formatted("conv{}d", layer.spatial_rank);
}

Operand add_weighted(OnnxImporter& onnx, Weighted layer) {
  if (!layer.weights.is_dequantized) layer.weights.info.quantization = {};
  if (gives_sums(onnx.node())) {
    set_summing_arithmetic(onnx, layer);
  } else if (layer.has_8bit_weights() && layer.output_rank != 0 &&
             onnx.absorb_quantize({layer.data}, Fusing::clamp, true, layer.draft)) {
    const Tensor weights = layer.canonical(layer.weights.values());
    layer.draft.set_weights(layer.weights, weights);
    if (layer.bias) layer.draft.files["/bias"] = integer_bias(layer, weights.shape().front());
  } else if (layer.bias && !layer.bias->is_dequantized && !is_float(layer.bias->info.dtype)) {
    throw Unsupported("in this quantized form");
  } else {
    set_float_arithmetic(onnx, layer);
  }
  const std::string op = op_of(layer);
  if (layer.groups > 1 && op != "depthwise_conv2d") layer.draft.keys["groups"] = layer.groups;
  layer.draft.keys["weights"]["layout"] =
      "o" + std::string("dhw").substr(3 - layer.spatial_rank) + "i";
  const size_t rank = layer.data.rank();
  const Order order = layer.spatial_rank > 0 ? channels_last_order(rank) : plain_order(rank);
  return onnx.builder().add(op, {onnx.builder().arranged(layer.data, order)}, layer.draft);
}

// After a skipped operator the shape is a guess, which the weights can correct.
Operand corrected(OnnxImporter& onnx, const Operand& data, const Shape& shape) {
  if (!data.is_guess || data.shape() == shape) return data;
  onnx.builder().note(
      "warning: the model does not state the shapes that its skipped operators give, so the sizes "
      "of later layers are guesses.");
  Operand operand = onnx.builder().stand_in({data.info.dtype, shape, data.info.quantization});
  operand.is_dequantized = data.is_dequantized;
  return operand;
}

void set_transposed_geometry(const OnnxNode& node, Weighted& layer) {
  const size_t rank = layer.spatial_rank;
  const std::string mode = node.text("auto_pad", "NOTSET");
  if (!node.has("output_shape") && !mode.starts_with("SAME")) {
    if (node.has("output_padding")) {
      layer.draft.keys["output_padding"] = node.attribute("output_padding").integers;
    }
    return;
  }
  layer.draft.keys.erase("pads");
  for (size_t axis = 0; axis < rank; ++axis) {
    // Counted from the end, since an output_shape may start with the batch and the channels.
    const auto given = [&](const std::string& name, int64_t otherwise) {
      const std::vector<int64_t>& list = node.attribute(name).integers;
      return list.size() < rank ? otherwise : list[list.size() - rank + axis];
    };
    const auto bounded = [](int64_t size) { return std::clamp<int64_t>(size, 1, 1 << 30); };
    const int64_t input = bounded(layer.data.shape()[2 + axis]);
    const int64_t stride = given("strides", 1);
    const int64_t taps = bounded(layer.weights.shape()[2 + axis]);
    const int64_t reached = (input - 1) * stride + (taps - 1) * given("dilations", 1) + 1;
    const int64_t output = given("output_shape", input * stride);
    const int64_t pads = std::max<int64_t>(reached + given("output_padding", 0) - output, 0);
    layer.draft.add_transposed_axis(reached, mode == "SAME_UPPER" ? pads / 2 : pads - pads / 2,
                                    output);
  }
}

Operand convolution(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  Weighted layer;
  layer.weights = onnx.input(1);
  if (onnx.has(2) && !gives_sums(node)) layer.bias = onnx.input(2);
  if (node.type == "ConvTranspose") layer.kind = ConvolutionKind::transposed;
  layer.groups = node.integer("group", 1);
  const Shape weights = layer.weights.shape();
  layer.output_rank = weights.size();
  if (weights.size() < 3 || layer.groups < 1) throw damaged("its weights or its groups are wrong");
  if (weights.size() > 5) throw Unsupported("in more than three dimensions");
  layer.spatial_rank = weights.size() - 2;

  Shape shape = onnx.input(0).shape();
  if (shape.size() != weights.size()) {
    constexpr int64_t kGuessedSize = 32;
    shape.assign(weights.size(), kGuessedSize);
    shape[0] = 1;
  }
  shape[1] = layer.is_transposed() ? weights[0] : weights[1] * layer.groups;
  layer.data = corrected(onnx, onnx.input(0), shape);
  if (layer.data.shape() != shape) {
    throw Error(formatted("the weights {} do not fit the input {}", to_string(weights),
                          to_string(layer.data.shape())),
                "Check the shape of the model's input.");
  }
  set_window(node, layer.draft);
  if (layer.is_transposed()) set_transposed_geometry(node, layer);
  return add_weighted(onnx, layer);
}

// `weights` is [output][input]. The result is the input with its last axis replaced.
Weighted rows_times(OnnxImporter& onnx, const Operand& data, const Operand& weights) {
  if (weights.rank() != 2 || data.rank() == 0) throw damaged("an operand is no matrix");
  Weighted layer;
  layer.kind = ConvolutionKind::fully_connected;
  layer.weights = weights;
  Shape shape = data.shape();
  shape.back() = weights.shape()[1];
  layer.data = corrected(onnx, data, shape);
  if (layer.data.shape() != shape) {
    throw Error(formatted("the weights take rows of {}, and the input is {}", shape.back(),
                          to_string(data.shape())),
                "Check the shape of the model's input.");
  }
  layer.output_rank = shape.size();
  layer.channel_axis = shape.size() - 1;
  return layer;
}

Operand transposed_weights(const Operand& weights) {
  std::ignore = weights.values();  // throws while the message can still name them
  return weights.permuted({1, 0});
}

Operand gemm(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  Operand data = onnx.input(0);
  if (data.rank() > 2) data = onnx.builder().reshaped(onnx.movable(0), {data.shape()[0], -1});
  if (node.integer("transA", 0) != 0) data = data.permuted({1, 0});
  const Operand weights = onnx.input(1);
  Weighted layer = rows_times(
      onnx, data, node.integer("transB", 0) != 0 ? weights : transposed_weights(weights));
  layer.gain = node.real("alpha", 1);
  const float beta = node.real("beta", 1);
  if (!onnx.has(2)) return add_weighted(onnx, layer);

  Operand addend = onnx.input(2);
  const int64_t channels = layer.weights.shape()[0];
  const bool is_bias = addend.is_known() && addend.info.size() == channels &&
                       with_rank(addend.shape(), 2).back() == channels;
  if (is_bias && beta == 1) {
    layer.bias = addend;
    return add_weighted(onnx, layer);
  }
  if (!addend.is_dequantized && !is_float(addend.info.dtype)) throw Unsupported("on integers");
  layer.output_rank = 0;
  const Operand product = add_weighted(onnx, layer);
  addend = onnx.real(addend);
  if (beta != 1) {
    addend = onnx.builder().add("activation", {addend},
                                Json{{"activation", {{"type", "linear"}, {"a", beta}}}});
  }
  return combine(onnx, "add", {product, addend});
}

// A matrix for each item of a batch is a convolution with a group for each.
Operand batched_product(OnnxImporter& onnx, const Shape& left, const Shape& right) {
  const size_t rank = left.size();
  if (right.size() != rank || !std::equal(left.begin(), left.end() - 2, right.begin()) ||
      !onnx.input(1).channels.empty() || gives_sums(onnx.node())) {
    throw Unsupported("of these shapes");
  }
  NetworkBuilder& builder = onnx.builder();
  Weighted layer;
  layer.spatial_rank = 1;
  layer.groups = product_of(left, 0, rank - 2);
  const int64_t rows = left[rank - 2];
  const int64_t columns = right.back();
  layer.weights = onnx.input(1);
  const Tensor weights = layer.weights.values()
                             .reshaped({layer.groups, left.back(), columns})
                             .transposed({0, 2, 1})
                             .reshaped({layer.groups * columns, left.back(), 1});
  layer.weights.data = weights;
  layer.weights.info.shape = weights.shape();
  layer.weights.order = plain_order(3);
  const Operand items = builder.reshaped(onnx.movable(0), {layer.groups, rows, -1});
  layer.data = builder.reshaped(items.permuted({1, 0, 2}), {1, rows, -1}).permuted({0, 2, 1});
  const Operand products = add_weighted(onnx, layer).permuted({0, 2, 1});
  Shape shape = left;
  shape.back() = columns;
  return builder.reshaped(
      builder.reshaped(products, {rows, layer.groups, columns}).permuted({1, 0, 2}), shape);
}

Operand matmul(OnnxImporter& onnx) {
  const Operand weights = onnx.input(1);
  if (weights.rank() > 2) return batched_product(onnx, onnx.input(0).shape(), weights.shape());
  if (weights.rank() < 2) throw Unsupported("by a vector");
  const Weighted layer = rows_times(onnx, onnx.input(0), transposed_weights(weights));
  const Operand rows = add_weighted(onnx, layer);
  Shape shape = layer.data.shape();
  shape.back() = rows.info.shape.back();
  return shape == rows.shape() ? rows : onnx.builder().reshaped(rows, shape);
}

}  // namespace

void set_window(const OnnxNode& node, Draft& draft) {
  for (const char* name : {"strides", "dilations", "pads"}) {
    if (!node.attribute(name).integers.empty()) draft.keys[name] = node.attribute(name).integers;
  }
  const std::string mode = node.text("auto_pad", "NOTSET");
  if (mode != "NOTSET") draft.keys["pads"] = mode == "SAME_UPPER" ? "same" : lowercase(mode);
}

std::optional<Operand> convert_weighted(OnnxImporter& onnx) {
  static const OnnxConversions conversions{
      {"Conv", convolution},        {"ConvTranspose", convolution},
      {"ConvInteger", convolution}, {"Gemm", gemm},
      {"MatMul", matmul},           {"MatMulInteger", matmul}};
  return convert_with(conversions, onnx);
}

}  // namespace convrun

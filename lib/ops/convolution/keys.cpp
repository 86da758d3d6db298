#include "ops/convolution/keys.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "io/image_file.h"
#include "ops/convolution/advice.h"
#include "ops/convolution/weight_layout.h"
#include "ops/geometry_keys.h"
#include "ops/map/activation_keys.h"

namespace convrun {
namespace {

std::vector<std::string_view> keys_of(ConvolutionKind kind) {
  std::vector<std::string_view> keys{"weights", "bias", "activation", "math"};
  if (kind == ConvolutionKind::fully_connected) return keys;
  keys.insert(keys.end(), {"strides", "dilations", "pads", "groups"});
  if (kind == ConvolutionKind::transposed) keys.emplace_back("output_padding");
  return keys;
}

DType weight_dtype_for(DType input) { return input == DType::int16 ? DType::int8 : input; }

void read_weights(LayerReader& reader, DType input, ConvolutionRequest& conv) {
  const Field field = reader["weights"];
  conv.weights = reader.tensors().tensor(
      field, {weight_dtype_for(input), kWeightSeed, {"layout", "scale", "zero_point"}, {}, {}});
  if (field["layout"]) conv.weight_layout = lowercase(field["layout"].text());
  if (const Field scales = field["scale"]) {
    for (const double scale : reader.tensors().numbers(scales)) {
      conv.weight_scales.push_back(checked_scale(scales, scale));
    }
  }
  if (field["zero_point"]) conv.weight_zero_points = reader.tensors().integers(field["zero_point"]);
}

// An image takes its channels and type from the weights; weights without a type take the input's.
void read_operands(LayerReader& reader, Request& request, ConvolutionRequest& conv) {
  const Field file = file_of(reader["input"]);
  const Path path = file ? reader.tensors().path(file) : Path();
  if (!file || !is_image_file(path)) {
    reader.read_input(request);
    read_weights(reader, request.input.dtype, conv);
    return;
  }
  const DType unstated = reader["weights"]["scale"] ? DType::uint8 : DType::float32;
  read_weights(reader, reader.stated_input_dtype().value_or(unstated), conv);
  ImageOptions image;
  image.dtype = is_float(conv.weights.dtype()) ? conv.weights.dtype() : DType::uint8;
  // No image has more. Such weights are refused later, with the layouts that would fit.
  if (const int64_t taken = channels_taken(request, conv); taken <= 4) image.channels = taken;
  if (conv.kind == ConvolutionKind::depthwise) {
    image.channels_divide = canonical_weights(request, conv).shape().front();
  }
  reader.read_input(request, image);
}

void read_bias(LayerReader& reader, const Request& request, ConvolutionRequest& conv) {
  if (!reader["bias"]) return;
  const DType dtype = is_float(request.input.dtype)         ? DType::float32
                      : request.input.dtype == DType::int16 ? DType::int64
                                                            : DType::int32;
  const Shape channels{canonical_weights(request, conv).shape().front()};
  conv.bias = reader.tensors().tensor(reader["bias"], {dtype, kBiasSeed, {}, channels, {}});
}

// Plain integers, such as NumPy's int64, serve as weights of the input's type if they fit it.
ConvolutionRequest with_usable_weights(ConvolutionRequest conv, DType input) {
  const DType weights = conv.weights.dtype();
  const bool usable = is_float(input) ? is_float(weights) : is_8bit(weights);
  if (usable || (is_float(input) && !conv.weight_scales.empty())) return conv;
  try {
    conv.weights = conv.weights.converted(weight_dtype_for(input));
  } catch (const Error& error) {
    throw error.at("weights");
  }
  return conv;
}

std::string op_name(ConvolutionKind kind, size_t spatial_rank) {
  if (kind == ConvolutionKind::fully_connected) return "fully_connected";
  if (kind == ConvolutionKind::depthwise) return "depthwise_conv2d";
  return formatted("{}conv{}d", kind == ConvolutionKind::transposed ? "transpose_" : "",
                   spatial_rank);
}

template <typename Value>
Tensor list_tensor(DType dtype, const std::vector<Value>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {dtype, {std::ssize(values)}, {bytes.begin(), bytes.end()}};
}

void write_weights(KeyWriter& keys, const ConvolutionRequest& conv) {
  keys.tensor("weights.file", conv.weights);
  if (!conv.weight_layout.empty()) keys.text("weights.layout", conv.weight_layout);
  const std::vector<float>& scales = conv.weight_scales;
  if (scales.size() == 1) keys.real("weights.scale", scales.front());
  if (scales.size() > 1) keys.tensor("weights.scale", list_tensor(DType::float32, scales));
  const std::vector<int32_t>& zeros = conv.weight_zero_points;
  if (zeros.size() == 1) keys.integer("weights.zero_point", zeros.front());
  if (zeros.size() > 1) keys.tensor("weights.zero_point", list_tensor(DType::int32, zeros));
  if (!conv.bias.empty()) keys.tensor("bias", conv.bias);
}

void write_geometry(KeyWriter& keys, const ConvolutionRequest& conv, size_t rank) {
  write_per_axis(keys, "strides", conv.strides, rank);
  write_per_axis(keys, "dilations", conv.dilations, rank);
  write_padding(keys, conv.padding, rank);
  if (conv.groups > 1) keys.integer("groups", conv.groups);
  if (conv.kind == ConvolutionKind::transposed) {
    write_per_axis(keys, "output_padding", conv.output_padding, rank);
  }
}

}  // namespace

Layer read_convolution(LayerReader& reader, ConvolutionKind kind, size_t spatial_rank) {
  reader.allow_keys(keys_of(kind));
  Request request = reader.start_request(spatial_rank);
  ConvolutionRequest conv;
  conv.kind = kind;
  conv.strides = read_per_axis(reader["strides"], spatial_rank, 1);
  conv.dilations = read_per_axis(reader["dilations"], spatial_rank, 1);
  conv.output_padding = read_per_axis(reader["output_padding"], spatial_rank, 0);
  conv.padding = read_padding(reader["pads"], spatial_rank);
  if (reader["groups"]) conv.groups = reader["groups"].integer({1, INT32_MAX});
  if (reader["math"]) conv.math = reader["math"].choice(kMathNames);
  conv.activation = read_activation(reader["activation"], reader.tensors(), /*fused=*/true);
  conv.activation_input = read_activation_input(reader["activation"]);
  read_operands(reader, request, conv);
  if (!reader["weights"]["dtype"]) conv = with_usable_weights(conv, request.input.dtype);
  read_bias(reader, request, conv);

  Layer layer = make_or_suggest_layouts(request, conv);
  if (conv.groups != 1 && conv.groups != layer.convolution()->groups) {
    throw reader["groups"].error("a depthwise layer has a group for each input channel",
                                 "Remove it.");
  }
  if (!reader["layout"] && !reader["weights"]["layout"] && file_of(reader["weights"])) {
    reader.note(ambiguity_note(request, conv));
  }
  reader.note(overflow_warning(conv.weights, layer));
  return layer;
}

Op convolution_op(const ConvolutionRequest& conv, size_t spatial_rank) {
  return {
      op_name(conv.kind, spatial_rank),
      [=](Request request) {
        request.spatial_rank = spatial_rank;
        return make_or_suggest_layouts(request, with_usable_weights(conv, request.input.dtype));
      },
      [=](KeyWriter& keys) {
        write_weights(keys, conv);
        if (spatial_rank > 0) write_geometry(keys, conv, spatial_rank);
        write_fused_activation(keys, conv.activation);
      },
      [weights = conv.weights](const Layer& layer) { return overflow_warning(weights, layer); }};
}

}  // namespace convrun

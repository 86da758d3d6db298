#include <cmath>

#include "config/activation_reader.h"
#include "config/geometry_reader.h"
#include "config/layer_reader.h"
#include "io/image_file.h"
#include "ops/weight_layout.h"

namespace convrun {
namespace {

constexpr uint64_t kWeightSeed = 2;
constexpr uint64_t kBiasSeed = 3;

std::vector<std::string_view> keys_of(ConvolutionKind kind) {
  std::vector<std::string_view> keys{"weights", "bias", "activation", "math"};
  if (kind == ConvolutionKind::fully_connected) return keys;
  keys.insert(keys.end(), {"strides", "dilations", "pads", "groups"});
  if (kind == ConvolutionKind::transposed) keys.emplace_back("output_padding");
  return keys;
}

void read_weights(LayerReader& reader, DType default_dtype, ConvolutionRequest& conv) {
  const Field field = reader["weights"];
  conv.weights = reader.tensors().tensor(
      field, {default_dtype, kWeightSeed, {"layout", "scale", "zero_point"}, {}, {}});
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
  const DType dtype = is_float(request.input.dtype) ? DType::float32 : DType::int32;
  const Shape channels{canonical_weights(request, conv).shape().front()};
  conv.bias = reader.tensors().tensor(reader["bias"], {dtype, kBiasSeed, {}, channels, {}});
}

// Plain integers, such as NumPy's int64, serve as weights of the input's type if they fit it.
void convert_weights(const LayerReader& reader, const Request& request, ConvolutionRequest& conv) {
  const DType input = request.input.dtype;
  const DType weights = conv.weights.dtype();
  const bool usable = is_float(input) ? is_float(weights) : is_8bit(weights);
  if (usable || reader["weights"]["dtype"] || (is_float(input) && !conv.weight_scales.empty()))
    return;
  try {
    conv.weights = conv.weights.converted(input);
  } catch (const Error& error) {
    throw reader["weights"].locate(error);
  }
}

int64_t count_infinities(const Tensor& tensor) {
  int64_t count = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) count += std::isinf(tensor.at(i)) ? 1 : 0;
  return count;
}

void note_overflowed_weights(LayerReader& reader, const Tensor& given, const Tensor& used) {
  if (given.dtype() != DType::float32 || used.dtype() != DType::float16) return;
  if (const int64_t lost = count_infinities(used) - count_infinities(given); lost > 0) {
    reader.note(formatted("warning: float16, the input's type, makes {} infinite. Use float32.",
                          counted(lost, "weight")));
  }
}

bool is_valid(const Request& request, const ConvolutionRequest& conv) {
  try {
    make_convolution(request, conv);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Settings under which weights that do not fit the input would.
std::vector<std::string> layouts_that_fit(const Request& request, const ConvolutionRequest& conv) {
  if (conv.kind == ConvolutionKind::fully_connected) return {};
  const size_t rank = request.spatial_rank;
  const std::string spatial = std::string("dhw").substr(3 - rank);
  std::string keras = spatial + (conv.kind == ConvolutionKind::transposed ? "oi" : "io");
  if (conv.kind == ConvolutionKind::depthwise) keras = "hwcm";
  const auto add_weight_layouts = [&](const Request& tried, const std::string& before,
                                      std::vector<std::string>& settings) {
    ConvolutionRequest other = conv;
    for (const std::string& layout : {default_weight_layout(conv.kind, rank, false),
                                      default_weight_layout(conv.kind, rank, true), keras}) {
      other.weight_layout = layout;
      if (is_valid(tried, other))
        settings.push_back(formatted(R"({}weights.layout "{}")", before, layout));
    }
  };
  Request turned = request;
  turned.channels_first = !request.channels_first;
  const std::string turn =
      formatted(R"("layout": "{}")", turned.channels_first ? "nc" + spatial : "n" + spatial + "c");
  std::vector<std::string> settings;
  if (is_valid(turned, conv)) settings.push_back(turn);
  add_weight_layouts(request, "", settings);
  if (settings.empty()) add_weight_layouts(turned, turn + " and ", settings);
  return settings;
}

Layer make_or_suggest_layouts(const Request& request, const ConvolutionRequest& conv) {
  try {
    return make_convolution(request, conv);
  } catch (const Error& error) {
    if (error.key() != "weights") throw;
    const std::vector<std::string> settings = layouts_that_fit(request, conv);
    if (settings.empty()) throw;
    throw error.with_remedy(formatted("It would fit with {}.", join(settings, ", or with ")));
  }
}

void note_ambiguous_weights(LayerReader& reader, const Request& request, ConvolutionRequest conv) {
  if (reader["layout"] || reader["weights"]["layout"] || !file_of(reader["weights"])) return;
  const std::string taken = default_weight_layout(conv.kind, request.spatial_rank, false);
  const Shape shape = canonical_weights(request, conv).shape();
  conv.weight_layout = default_weight_layout(conv.kind, request.spatial_rank, true);
  const bool order_matters =
      shape.back() > 1 && element_count(shape) > shape.front() * shape.back();
  if (taken == conv.weight_layout || !is_valid(request, conv)) return;
  if (!order_matters && canonical_weights(request, conv).shape() == shape &&
      conv.kind == ConvolutionKind::ordinary) {
    return;
  }
  reader.note(formatted(
      R"(weights {0} fit both {1} and {2}; they were read as {1}. Set weights.layout to "{2}" for )"
      R"(PyTorch's order, or to "{1}" to confirm this one.)",
      to_string(conv.weights.shape()), taken, conv.weight_layout));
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
  convert_weights(reader, request, conv);
  read_bias(reader, request, conv);

  Layer layer = make_or_suggest_layouts(request, conv);
  if (conv.groups != 1 && conv.groups != layer.convolution()->groups) {
    throw reader["groups"].error("a depthwise layer has a group for each input channel",
                                 "Remove it.");
  }
  note_ambiguous_weights(reader, request, conv);
  note_overflowed_weights(reader, conv.weights, layer.convolution()->weights);
  return layer;
}

}  // namespace convrun

// ONNX's convolutions, and the windows of its pools.

#include <algorithm>

#include "models/onnx/weighted.h"
#include "models/parameters.h"
#include "ops/validation.h"

namespace convrun {
namespace {

void set_transposed_geometry(const OnnxNode& node, Weighted& layer) {
  const size_t rank = layer.spatial_rank;
  const std::string mode = node.text("auto_pad", "NOTSET");
  if (!node.has("output_shape") && !mode.starts_with("SAME")) {
    layer.conv.output_padding =
        per_axis(node.attribute("output_padding").integers, rank, 0, "output_padding");
    return;
  }
  layer.conv.padding = {};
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
    set_transposed_axis(layer.conv, axis, reached,
                        mode == "SAME_UPPER" ? pads / 2 : pads - pads / 2, output);
  }
}

Operand convolution(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  Weighted layer;
  layer.weights = onnx.input(1);
  if (onnx.has(2) && !gives_sums(node)) layer.bias = onnx.input(2);
  if (node.type == "ConvTranspose") layer.conv.kind = ConvolutionKind::transposed;
  layer.conv.groups = node.integer("group", 1);
  const Shape weights = layer.weights.shape();
  layer.output_rank = weights.size();
  if (weights.size() < 3 || layer.conv.groups < 1)
    throw damaged("its weights or its groups are wrong");
  if (weights.size() > 5) throw Unsupported("in more than three dimensions");
  layer.spatial_rank = weights.size() - 2;
  const Shape& kernel = node.attribute("kernel_shape").integers;
  if (!kernel.empty() && kernel != Shape(weights.begin() + 2, weights.end())) {
    throw damaged("its kernel_shape is not that of its weights");
  }

  Shape shape = onnx.input(0).shape();
  if (shape.size() != weights.size()) {
    constexpr int64_t kGuessedSize = 32;
    shape.assign(weights.size(), kGuessedSize);
    shape[0] = 1;
  }
  shape[1] = layer.is_transposed() ? weights[0] : weights[1] * layer.conv.groups;
  layer.data = corrected(onnx, onnx.input(0), shape);
  if (layer.data.shape() != shape) {
    throw Error(formatted("the weights {} do not fit the input {}", to_string(weights),
                          to_string(layer.data.shape())),
                "Check the shape of the model's input.");
  }
  set_window(node, layer.spatial_rank, layer.conv);
  if (layer.is_transposed()) set_transposed_geometry(node, layer);
  return add_weighted(onnx, layer);
}

}  // namespace

Padding padding_of(const OnnxNode& node, size_t rank) {
  const std::string mode = node.text("auto_pad", "NOTSET");
  if (mode == "NOTSET") return given_padding(node.attribute("pads").integers, rank);
  return {checked_name(kPadModeNames, lowercase(mode), "pads"), {}, {}};
}

OnnxConversions onnx_convolutions() {
  return {{"Conv", convolution, "auto_pad dilations kernel_shape pads strides group"},
          {"ConvTranspose", convolution,
           "auto_pad dilations kernel_shape pads strides group output_padding output_shape"},
          {"ConvInteger", convolution, "auto_pad dilations kernel_shape pads strides group"}};
}

}  // namespace convrun

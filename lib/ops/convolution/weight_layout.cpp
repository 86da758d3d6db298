#include "ops/convolution/weight_layout.h"

#include <algorithm>
#include <numeric>

namespace convrun {
namespace {

std::string spatial_letters(size_t rank) { return std::string("dhw").substr(3 - rank); }

Tensor reorder(const Tensor& weights, const std::string& layout, const std::string& wanted) {
  if (!std::is_permutation(layout.begin(), layout.end(), wanted.begin(), wanted.end())) {
    throw Error("is not a layout of this op's weights",
                formatted("Use the letters of \"{}\", in the order of the file's axes.", wanted))
        .at("weights.layout");
  }
  if (weights.shape().size() != layout.size()) {
    throw Error(formatted("the shape {} is not the {} axes of \"{}\"", to_string(weights.shape()),
                          layout.size(), layout),
                "Reshape the weights, or choose the op of their rank.")
        .at("weights");
  }
  std::vector<size_t> order;
  for (const char letter : wanted) order.push_back(layout.find(letter));
  return weights.transposed(order);
}

// [input channel][taps...][output of its group] to [output channel][taps...][input of its group].
Tensor regroup(const Tensor& weights, int64_t groups) {
  Shape shape = weights.shape();
  if (shape.front() % groups != 0) {
    throw Error(formatted("does not divide the weights' {} input channels", shape.front()),
                "Correct groups or the weights.")
        .at("groups");
  }
  const int64_t inputs = shape.front() / groups;
  const int64_t outputs = shape.back();
  const int64_t taps = weights.size() / shape.front() / outputs;
  shape.front() = groups * outputs;
  shape.back() = inputs;
  return weights.reshaped({groups, inputs, taps, outputs}).transposed({0, 3, 2, 1}).reshaped(shape);
}

std::string layout_of(const Request& request, const ConvolutionRequest& convolution) {
  if (!convolution.weight_layout.empty()) return convolution.weight_layout;
  return default_weight_layout(convolution.kind, request.spatial_rank, request.channels_first);
}

bool has_multiplier_axis(const ConvolutionRequest& convolution) {
  return convolution.kind == ConvolutionKind::depthwise &&
         convolution.weight_layout.find('m') != std::string::npos;
}

}  // namespace

std::string default_weight_layout(ConvolutionKind kind, size_t spatial_rank, bool channels_first) {
  if (kind == ConvolutionKind::fully_connected) return "oi";
  const std::string spatial = spatial_letters(spatial_rank);
  if (channels_first) return (kind == ConvolutionKind::transposed ? "io" : "oi") + spatial;
  return kind == ConvolutionKind::depthwise ? "i" + spatial + "o" : "o" + spatial + "i";
}

Tensor canonical_weights(const Request& request, const ConvolutionRequest& convolution) {
  const std::string layout = layout_of(request, convolution);
  if (convolution.kind == ConvolutionKind::fully_connected) {
    return reorder(convolution.weights, layout, "oi");
  }
  const std::string spatial = spatial_letters(request.spatial_rank);
  if (has_multiplier_axis(convolution)) {
    const Tensor weights = reorder(convolution.weights, layout, "c" + spatial + "m");
    return regroup(weights, weights.shape().front());
  }
  if (convolution.kind == ConvolutionKind::transposed && layout == "io" + spatial) {
    return regroup(reorder(convolution.weights, layout, "i" + spatial + "o"), convolution.groups);
  }
  return reorder(convolution.weights, layout, "o" + spatial + "i");
}

int64_t channels_taken(const Request& request, const ConvolutionRequest& convolution) {
  if (convolution.kind == ConvolutionKind::fully_connected) return 0;
  const Tensor weights = canonical_weights(request, convolution);
  if (has_multiplier_axis(convolution)) {
    return convolution.weights.shape()[convolution.weight_layout.find('c')];
  }
  if (convolution.kind == ConvolutionKind::depthwise) return 0;
  return weights.shape().back() * convolution.groups;
}

}  // namespace convrun

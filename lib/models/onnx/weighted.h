#pragma once

// What ONNX's convolutions and matrix products share: the choice of their arithmetic, and what can
// be folded into them.

#include "models/onnx/importer.h"
#include "ops/convolution/weight_layout.h"

namespace convrun {

// A convolution or a fully connected layer, before its arithmetic is chosen.
struct Weighted {
  Operand data, weights;
  std::optional<Operand> bias;
  ConvolutionRequest conv;  // so far its kind and geometry
  size_t spatial_rank = 0;
  // Of the operator's output. What follows it is folded in only where this is not 0.
  size_t output_rank = 0;
  size_t channel_axis = 1;
  float gain = 1;

  [[nodiscard]] bool is_transposed() const { return conv.kind == ConvolutionKind::transposed; }

  // As [output][spatial axes][input of the group].
  [[nodiscard]] Tensor canonical(const Tensor& values) const {
    Request request;
    request.channels_first = true;
    request.spatial_rank = spatial_rank;
    ConvolutionRequest convolution = conv;
    convolution.weights = values;
    return canonical_weights(request, convolution);
  }

  [[nodiscard]] bool has_8bit_weights() const {
    const bool scales_outputs =
        is_transposed() ? weights.channel_axis == 1 && conv.groups == 1 : weights.channel_axis == 0;
    return weights.is_dequantized && is_8bit(weights.info.dtype) && gain == 1 &&
           (weights.channels.empty() || scales_outputs);
  }
};

// ConvInteger and MatMulInteger do.
bool gives_sums(const OnnxNode& node);

void set_float_arithmetic(OnnxImporter& onnx, Weighted& layer);
Operand add_weighted(OnnxImporter& onnx, Weighted layer);

// After a skipped operator the shape is a guess, which the weights can correct.
Operand corrected(OnnxImporter& onnx, const Operand& data, const Shape& shape);

}  // namespace convrun

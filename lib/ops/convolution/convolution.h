#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/tensor.h"
#include "core/tensor_info.h"
#include "ops/map/map.h"

namespace convrun {

struct Layer;

// One spatial axis. Output o reads input o * stride + tap * dilation - pad. A transposed
// convolution swaps the two roles.
struct Axis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
};

// The input cells under so many neighbouring outputs' windows.
constexpr int64_t span_of(const Axis& axis, int64_t outputs = 1) {
  return (outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
}

enum class ConvolutionKind { ordinary, depthwise, transposed, fully_connected };

enum class Math { strict, tf32, fma };
inline const Names<Math> kMathNames{
    {"strict", Math::strict}, {"tf32", Math::tf32}, {"fma", Math::fma}};

// Every convolution as a 3-D one: missing axes have size 1, and the rows of a fully connected
// layer are its batch.
struct Convolution {
  ConvolutionKind kind = ConvolutionKind::ordinary;
  int64_t batch = 1;
  int64_t input_channels = 1;
  int64_t output_channels = 1;
  int64_t groups = 1;
  std::array<Axis, 3> axes;  // depth, height, width
  // The output's layout is the layer's. Only a graph's passes make the two differ.
  bool input_channels_first = false;

  Tensor weights;  // [output channel][depth][height][width][input channel of the group]
  std::vector<Quantization> weight_quantization;  // one for each output channel
  bool per_channel_scales = false;
  Tensor bias;  // float32, int32 or int64, one for each output channel

  Activation activation;
  // Quantized layers whose activation is no clamp: what the sums are requantized to before it.
  Quantization activation_input;
  Math math = Math::strict;

  // Fused layers that follow the activation. Its input 0 is the convolution's own result, which
  // `result` then describes, and its other inputs are the layer's.
  Map epilogue;
  TensorInfo result;
  // A fused map, lookup or 1x1 convolution that comes first, and gives an input with its channels
  // last. It reads the layer's first input and, if it takes two, the layer's last.
  std::shared_ptr<const Layer> prologue;

  [[nodiscard]] bool has_64bit_sums() const { return bias.dtype() == DType::int64; }
  [[nodiscard]] int64_t group_inputs() const { return input_channels / groups; }
  [[nodiscard]] int64_t group_outputs() const { return output_channels / groups; }
  [[nodiscard]] int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  // Pixels of one image.
  [[nodiscard]] int64_t input_pixels() const {
    return axes[0].input * axes[1].input * axes[2].input;
  }
  [[nodiscard]] int64_t output_pixels() const {
    return axes[0].output * axes[1].output * axes[2].output;
  }
  // Less its zero point.
  [[nodiscard]] double weight(int64_t output, int64_t tap, int64_t input) const {
    return weights.at((output * taps() + tap) * group_inputs() + input) -
           weight_quantization[output].zero_point;
  }
};

}  // namespace convrun

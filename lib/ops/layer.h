#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/tensor_info.h"
#include "ops/activation.h"
#include "ops/connectors.h"
#include "ops/convolution.h"
#include "ops/rounding.h"

namespace convrun {

enum class Stage { scale, fixed_point, floating };
inline const Names<Stage> kStageNames{
    {"scale", Stage::scale}, {"fixed_point", Stage::fixed_point}, {"float", Stage::floating}};

// int32 down to 8 or 16 bits. Each list has one value, or one for each channel.
struct Requantize {
  Stage stage = Stage::fixed_point;
  std::vector<int32_t> bias{0};
  std::vector<double> multiplier;
  std::vector<int32_t> shift{0};
  int32_t offset = 0;
  IntegerRange bounds;
};

// These two are described fully by the quantization of their tensors.
struct Quantize {};
struct Dequantize {};

using Operation = std::variant<Convolution, Activation, Requantize, Quantize, Dequantize, Binary,
                               Pooling, Softmax, Concat, Pad, Transpose, Resize>;

// A validated layer: all that a kernel or the reference needs, apart from the input's elements.
struct Layer {
  Operation operation;
  std::vector<TensorInfo> inputs;
  TensorInfo output;
  // Of the output, and of an input of its rank. Channels are last unless this says otherwise.
  size_t channel_axis = 0;
  Rounding rounding = Rounding::tflite;

  [[nodiscard]] const TensorInfo& input() const { return inputs.front(); }
  [[nodiscard]] bool channels_first() const { return channel_axis + 1 < output.shape.size(); }
  // Null for other operations.
  [[nodiscard]] const Convolution* convolution() const {
    return std::get_if<Convolution>(&operation);
  }
};

inline Math math_of(const Layer& layer) {
  return layer.convolution() != nullptr ? layer.convolution()->math : Math::strict;
}

// Useful arithmetic: a multiply-add counts 2, and other operations 1 for each element.
double operation_count(const Layer& layer);

// The least traffic: every input, weight and output moved once.
double byte_count(const Layer& layer);

}  // namespace convrun

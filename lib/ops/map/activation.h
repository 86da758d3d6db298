#pragma once

#include <limits>
#include <vector>

#include "core/tensor.h"
#include "core/tensor_info.h"

namespace convrun {

enum class Function {
  identity,
  relu,
  relu6,
  clip,
  leaky_relu,
  prelu,
  elu,
  abs,
  square,
  sqrt,
  erf,
  exp,
  log,
  rsqrt,
  reciprocal,
  floor,
  ceil,
  round,
  sign,
  sin,
  cos,
  linear,
  sigmoid,
  hard_sigmoid,
  tanh,
  swish,
  hard_swish,
  mish,
  softplus,
  gelu,
  gelu_tanh
};

inline const Names<Function> kFunctionNames{{"identity", Function::identity},
                                            {"relu", Function::relu},
                                            {"relu6", Function::relu6},
                                            {"clip", Function::clip},
                                            {"bounded_relu", Function::clip},
                                            {"lu_bounded_relu", Function::clip},
                                            {"leaky_relu", Function::leaky_relu},
                                            {"prelu", Function::prelu},
                                            {"elu", Function::elu},
                                            {"abs", Function::abs},
                                            {"square", Function::square},
                                            {"sqrt", Function::sqrt},
                                            {"erf", Function::erf},
                                            {"exp", Function::exp},
                                            {"log", Function::log},
                                            {"rsqrt", Function::rsqrt},
                                            {"reciprocal", Function::reciprocal},
                                            {"floor", Function::floor},
                                            {"ceil", Function::ceil},
                                            {"round", Function::round},
                                            {"sign", Function::sign},
                                            {"sin", Function::sin},
                                            {"cos", Function::cos},
                                            {"linear", Function::linear},
                                            {"sigmoid", Function::sigmoid},
                                            {"logistic", Function::sigmoid},
                                            {"hard_sigmoid", Function::hard_sigmoid},
                                            {"tanh", Function::tanh},
                                            {"swish", Function::swish},
                                            {"silu", Function::swish},
                                            {"hard_swish", Function::hard_swish},
                                            {"mish", Function::mish},
                                            {"softplus", Function::softplus},
                                            {"soft_relu", Function::softplus},
                                            {"gelu", Function::gelu},
                                            {"gelu_tanh", Function::gelu_tanh}};

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A function with its parameters, which are real values even on 8-bit tensors.
struct Activation {
  Function function = Function::identity;
  // Clamps: the lower and upper bound. Otherwise alpha and beta, or a and b.
  float a = -kInfinity;
  float b = kInfinity;
  // PReLU only. It has the output's rank, and broadcasts to it.
  Tensor slope;
  Quantization slope_quantization;

  // With the function's default parameters.
  static Activation of(Function function);
  static Activation of(Function function, float a, float b = 0) { return {function, a, b, {}, {}}; }

  [[nodiscard]] bool is_clamp() const { return function <= Function::clip; }
};

// The config keys of Activation::a and Activation::b. They are empty where a function has none.
std::pair<std::string_view, std::string_view> parameter_keys(Function function);

// Its slope, unless that is 8-bit, becomes float32.
Activation checked_activation(Activation activation);

// Gives a slope the rank of the tensor it applies to. A vector lies along the channel axis where
// it fits there; anything else broadcasts as in NumPy.
Tensor align_slope(const Tensor& slope, const Shape& shape, size_t channel_axis);

}  // namespace convrun

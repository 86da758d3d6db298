#include "ops/map/activation.h"

#include "ops/validation.h"

namespace convrun {

Activation Activation::of(Function function) {
  switch (function) {
    case Function::identity:
    case Function::clip: return of(function, -kInfinity, kInfinity);
    case Function::relu: return of(function, 0, kInfinity);
    case Function::relu6: return of(function, 0, 6);
    case Function::leaky_relu: return of(function, 0.01F, 0);
    case Function::hard_sigmoid: return of(function, 0.2F, 0.5F);
    case Function::tanh: return of(function, 1, 1);
    default: return of(function, 1, 0);
  }
}

std::pair<std::string_view, std::string_view> parameter_keys(Function function) {
  switch (function) {
    case Function::clip: return {"min", "max"};
    case Function::leaky_relu:
    case Function::elu: return {"alpha", ""};
    case Function::hard_sigmoid: return {"alpha", "beta"};
    case Function::swish: return {"a", ""};
    case Function::tanh:
    case Function::linear: return {"a", "b"};
    default: return {};
  }
}

Activation checked_activation(Activation activation) {
  if (!activation.is_clamp()) {
    const auto [key_a, key_b] = parameter_keys(activation.function);
    require_finite(activation.a, formatted("activation.{}", key_a));
    require_finite(activation.b, formatted("activation.{}", key_b));
  }
  if (activation.function != Function::prelu) return activation;
  const Quantization quantization = activation.slope_quantization;
  const std::string scale_key = "activation.slope.scale";
  check_zero_point(quantization.zero_point, activation.slope.dtype(),
                   "activation.slope.zero_point");
  if (is_8bit(activation.slope.dtype())) {
    require_scale(quantization, scale_key);
    checked_scale(quantization.scale, scale_key);
  } else if (quantization.has_scale()) {
    throw Error("only an 8-bit slope has a scale", "Remove it, or set the dtype.").at(scale_key);
  } else {
    activation.slope = activation.slope.converted(DType::float32);
    activation.slope_quantization = {};
  }
  return activation;
}

Tensor align_slope(const Tensor& slope, const Shape& shape, size_t channel_axis) {
  Shape aligned(shape.size(), 1);
  if (slope.size() == 1) return slope.reshaped(aligned);
  if (slope.shape().size() == 1 && !shape.empty() && slope.size() == shape[channel_axis]) {
    aligned[channel_axis] = slope.size();
    return slope.reshaped(aligned);
  }
  aligned = slope.shape();
  while (aligned.size() > shape.size() && aligned.front() == 1) aligned.erase(aligned.begin());
  bool fits = aligned.size() <= shape.size();
  if (fits) aligned.insert(aligned.begin(), shape.size() - aligned.size(), 1);
  for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
    fits = aligned[axis] == 1 || aligned[axis] == shape[axis];
  }
  if (!fits) {
    throw Error(formatted("the shape {} does not broadcast to {}", to_string(slope.shape()),
                          to_string(shape)),
                "Give one slope, one for each channel, or a shape that broadcasts.")
        .at("activation.slope");
  }
  return slope.reshaped(aligned);
}

}  // namespace convrun

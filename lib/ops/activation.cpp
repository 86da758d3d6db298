#include "ops/activation.h"

namespace convrun {

Activation Activation::of(Function function) {
  const auto with = [function](float first, float second) {
    return Activation{function, first, second, {}, {}};
  };
  switch (function) {
    case Function::identity:
    case Function::clip: return with(-kInfinity, kInfinity);
    case Function::relu: return with(0, kInfinity);
    case Function::relu6: return with(0, 6);
    case Function::leaky_relu: return with(0.01F, 0);
    case Function::hard_sigmoid: return with(0.2F, 0.5F);
    case Function::tanh: return with(1, 1);
    default: return with(1, 0);
  }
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

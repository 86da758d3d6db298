#include "graph/chains.h"

#include <algorithm>

namespace convrun {

bool is_short(const Map& map, size_t inputs) {
  constexpr size_t kMostSteps = 12;  // GELU's tanh form, written out, has nine
  constexpr size_t kMostTensors = 8;
  const auto varies = [](const Tensor& tensor) { return tensor.size() > 1; };
  size_t tensors =
      inputs + 1 + map.side_steps.size() + std::ranges::count_if(map.constants, varies);
  for (const MapStep& step : map.steps) {
    if (step.as<Activation>() != nullptr && varies(step.as<Activation>()->slope)) ++tensors;
    if (step.as<Requantize>() != nullptr) tensors += 4;
  }
  return map.steps.size() <= kMostSteps && tensors <= kMostTensors;
}

bool is_exact(const MapStep& step) {
  if (!is_float(step.output.dtype) || step.as<Dequantize>() != nullptr) return true;
  if (const auto* activation = step.as<Activation>()) return activation->is_clamp();
  // float16 is computed in float32, and so rounded twice.
  const auto* binary = step.as<Binary>();
  return binary != nullptr && step.output.dtype == DType::float32 &&
         (binary->arithmetic == Arithmetic::add || binary->arithmetic == Arithmetic::sub ||
          binary->arithmetic == Arithmetic::mul);
}

bool is_exact(const Layer& layer) {
  if (layer.only_step() != nullptr) return is_exact(*layer.only_step());
  const bool is_pad = layer.sample() != nullptr && layer.sample()->as<Pad>() != nullptr;
  return !is_float(layer.output.dtype) || layer.copy() != nullptr || is_pad;
}

bool hides_a_tie(const Map& map, bool starts_inexact) {
  bool is_inexact = starts_inexact;
  for (size_t i = 0; i + 1 < map.steps.size(); ++i) {
    if (is_inexact && !is_float(map.steps[i].output.dtype)) return true;
    is_inexact = is_inexact || !is_exact(map.steps[i]);
  }
  return false;
}

}  // namespace convrun

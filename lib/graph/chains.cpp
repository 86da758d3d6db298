#include "graph/chains.h"

#include <algorithm>

namespace convrun {
namespace {

// Whether the least change of an input can change the result by a whole unit.
bool jumps(const MapStep& step) {
  if (const auto* activation = step.as<Activation>()) {
    const auto stairs = {Function::floor, Function::ceil, Function::round, Function::sign};
    return std::ranges::count(stairs, activation->function) > 0;
  }
  return step.as<Compare>() != nullptr ||
         (step.as<Cast>() != nullptr && !is_float(step.output.dtype));
}

}  // namespace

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
  if (step.as<Cast>() != nullptr || step.as<Select>() != nullptr || jumps(step)) return true;
  if (const auto* activation = step.as<Activation>()) return activation->is_clamp();
  const auto* binary = step.as<Binary>();
  if (binary == nullptr) return false;
  // 16-bit floats are computed in float32, and so rounded twice. It holds a float16 product whole.
  const bool is_product = binary->arithmetic == Arithmetic::mul;
  if (step.output.dtype != DType::float32) return is_product && step.output.dtype == DType::float16;
  return is_product || binary->arithmetic == Arithmetic::add ||
         binary->arithmetic == Arithmetic::sub;
}

bool is_exact(const Layer& layer) {
  if (layer.only_step() != nullptr) return is_exact(*layer.only_step());
  const bool is_pad = layer.sample() != nullptr && layer.sample()->as<Pad>() != nullptr;
  return !is_float(layer.output.dtype) || layer.copy() != nullptr || is_pad;
}

bool hides_a_tie(const Map& map, bool starts_inexact) {
  bool is_inexact = starts_inexact;
  for (const MapStep& step : map.steps) {
    const bool quantizes_early = step.as<Quantize>() != nullptr && &step != &map.steps.back();
    if (is_inexact && (quantizes_early || jumps(step))) return true;
    is_inexact = is_inexact || !is_exact(step);
  }
  return false;
}

}  // namespace convrun

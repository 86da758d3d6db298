#include "ops/reference.h"

#include "ops/reference_parts.h"

namespace convrun {

Tensor run_reference(const Layer& layer, const std::vector<Tensor>& inputs) {
  return std::visit(
      [&](const auto& operation) { return reference::compute(operation, layer, inputs); },
      layer.operation);
}

std::vector<Tensor> reference_outputs(const Layer& layer, const std::vector<Tensor>& inputs) {
  if (layer.map() != nullptr) return reference::compute_steps(*layer.map(), inputs);
  return {run_reference(layer, inputs)};
}

}  // namespace convrun

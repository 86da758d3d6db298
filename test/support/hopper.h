#pragma once

#include <vector>

#include "support/variant_check.h"

namespace convrun::test {

// Those of runnable_variants() that are forms of kernels/nvidia/wgmma.
inline std::vector<const Variant*> wgmma_variants() {
  std::vector<const Variant*> variants = runnable_variants();
  std::erase_if(variants,
                [](const Variant* it) { return !it->name().starts_with("nvidia_wgmma"); });
  return variants;
}

// The same layer, with a second input added to its result and a ReLU after that.
inline Layer with_residual(Layer layer) {
  auto& conv = std::get<Convolution>(layer.operation);
  conv.result = layer.output;
  TensorInfo residual = layer.output;
  residual.quantization.scale *= 1.2345F;
  layer.inputs.push_back(residual);
  layer.output.quantization.scale *= 1.5432F;
  const Signature sum{{conv.result, residual}, layer.output, layer.channel_axis, layer.rounding};
  conv.epilogue.steps = {step_of(sum, Binary{Arithmetic::add, Activation::of(Function::relu)})};
  return layer;
}

}  // namespace convrun::test

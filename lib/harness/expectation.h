#pragma once

// What a right output of a step looks like. A fused step's earlier layers may each be off by their
// own tolerance, unseen, and the later ones shrink or amplify that, element by element.

#include <vector>

#include "compare/comparison.h"
#include "opencl/device.h"
#include "ops/layer.h"

namespace convrun {

struct Expectation {
  Tensor tensor;  // the reference's
  Tolerance tolerance;
  // In float32, how much further earlier layers may move each element. Empty where they are exact.
  Tensor leeway = {};

  [[nodiscard]] Expectation transposed(const std::vector<size_t>& order) const;
  // The reference's tensor, with `actual`'s elements wherever only the leeway admits them.
  [[nodiscard]] Tensor allowing_for(const Tensor& actual) const;
};

// Runs the layer on the reference, and again at both ends of each input's leeway.
Expectation expectation_of(const Layer& layer, const std::vector<Expectation>& inputs);

// The layer's output as an input of later ones: its tolerance becomes part of its leeway.
Expectation handed_on(const Layer& layer, Expectation output);

// Of the tensor that lies in `buffer` as `info` says.
Comparison compare_buffer(Device& device, const Buffer& buffer, const TensorInfo& info,
                          const Expectation& expected);

}  // namespace convrun

#include "harness/expectation.h"

#include <algorithm>
#include <cmath>

#include "graph/chains.h"
#include "numerics/conventions.h"
#include "ops/reference.h"
#include "runtime/views.h"

namespace convrun {
namespace {

Tensor at_end_of_leeway(const Expectation& input, double direction) {
  Tensor moved(input.tensor.dtype(), input.tensor.shape());
  for (int64_t i = 0; i < moved.size(); ++i) {
    const double value = input.tensor.at(i) + direction * input.leeway.at(i);
    if (is_float(moved.dtype())) {
      moved.set(i, value);
    } else {
      moved.set_integer(i, range_of(moved.dtype()).clamp(static_cast<int64_t>(value)));
    }
  }
  return moved;
}

template <typename Amount>
void widen(Expectation& expected, const Amount& amount_at) {
  Tensor wider(DType::float32, expected.tensor.shape());
  for (int64_t i = 0; i < wider.size(); ++i)
    wider.set(i, (expected.leeway.empty() ? 0 : expected.leeway.at(i)) + amount_at(i));
  expected.leeway = wider;
}

// A depthwise convolution's sums, before its activation. They have so few terms that one input's
// error shows, so each input is taken to err in the direction of its weight.
Expectation depthwise_sums(Layer layer, const Expectation& input) {
  auto& conv = std::get<Convolution>(layer.operation);
  conv.activation = {};
  layer.inputs.front().dtype = layer.output.dtype = DType::float32;
  const Tensor sums = run_reference(layer, {input.tensor.converted(DType::float32)});
  Tensor magnitudes(DType::float32, conv.weights.shape());
  for (int64_t i = 0; i < magnitudes.size(); ++i) magnitudes.set(i, std::abs(conv.weights.at(i)));
  conv.weights = magnitudes;
  conv.bias = Tensor(DType::float32, conv.bias.shape());
  return {sums, {}, run_reference(layer, {input.leeway})};
}

bool is_float_depthwise(const Layer& layer) {
  return layer.convolution() != nullptr && layer.convolution()->group_inputs() == 1 &&
         is_float(layer.input().dtype) && is_float(layer.output.dtype);
}

}  // namespace

Expectation Expectation::transposed(const std::vector<size_t>& order) const {
  return {tensor.transposed(order), tolerance, leeway.empty() ? leeway : leeway.transposed(order)};
}

Tensor Expectation::allowing_for(const Tensor& actual) const {
  if (leeway.empty()) return tensor;
  Tensor allowed(tensor.dtype(), tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Tolerance wider{tolerance.atol + leeway.at(i), tolerance.rtol};
    const bool is_admitted = std::isinf(wider.atol) || wider.accepts(actual.at(i), tensor.at(i));
    const bool needs_leeway = is_admitted && !tolerance.accepts(actual.at(i), tensor.at(i));
    allowed.set(i, needs_leeway ? actual.at(i) : tensor.at(i));
  }
  return allowed;
}

Expectation expectation_of(const Layer& layer, const std::vector<Expectation>& inputs) {
  std::vector<Tensor> tensors(inputs.size());
  std::ranges::transform(inputs, tensors.begin(), &Expectation::tensor);
  const Tensor output = run_reference(layer, tensors);
  Expectation expected{output, tolerance_for({}, output.dtype(), output, math_of(layer))};
  if (is_float_depthwise(layer) && !inputs.front().leeway.empty()) {
    const MapStep activation = activation_after(layer, DType::float32);
    expected.leeway = expectation_of(map_layer(activation, activation.function),
                                     {depthwise_sums(layer, inputs.front())})
                          .leeway;
    return expected;
  }
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].leeway.empty()) continue;
    const auto output_at_end = [&](double direction) {
      std::vector<Tensor> moved = tensors;
      moved[input] = at_end_of_leeway(inputs[input], direction);
      return run_reference(layer, moved);
    };
    const Tensor low = output_at_end(-1);
    const Tensor high = output_at_end(1);
    widen(expected, [&](int64_t i) {
      return std::max(absolute_error(low.at(i), output.at(i)),
                      absolute_error(high.at(i), output.at(i)));
    });
  }
  return expected;
}

Expectation handed_on(const Layer& layer, Expectation output) {
  if (!is_exact(layer)) {
    widen(output, [&](int64_t i) {
      const double magnitude = std::abs(output.tensor.at(i));
      return std::isfinite(magnitude) ? output.tolerance.atol + output.tolerance.rtol * magnitude
                                      : 0;
    });
  }
  output.tolerance = {};
  return output;
}

Comparison compare_buffer(Device& device, const Buffer& buffer, const TensorInfo& info,
                          const Expectation& expected) {
  Tensor storage(info.dtype, {info.reach()});
  device.download(buffer, storage.writable_bytes());
  const Tensor actual = read_view(storage, info);
  return compare(actual, expected.allowing_for(actual), expected.tolerance);
}

}  // namespace convrun

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "numerics/average_rule.h"
#include "numerics/conventions.h"
#include "numerics/real_functions.h"
#include "ops/reference_loops.h"
#include "ops/reference_parts.h"
#include "ops/reference_volume.h"

namespace convrun::reference {
namespace {

double clamped(double value, const Activation& clamp) {
  return evaluate<double>(Function::clip, value, clamp.a, clamp.b);
}

// Visits the inputs in an output's window, in the order of the tensor.
template <typename Visit>
void visit_window(const Tensor& input, const Window& window, const Shape& place,
                  const Visit& visit) {
  std::array<int64_t, 3> first{};
  std::array<int64_t, 3> last{};
  for (size_t i = 0; i < 3; ++i) {
    const PoolAxis& axis = window.axes[i];
    const int64_t start = place[1 + i] * axis.stride - axis.pad;
    first[i] = start >= 0 ? start : start + round_up(-start, axis.dilation);
    last[i] = std::min(start + span_of(axis), axis.input) - 1;
  }
  for (int64_t z = first[0]; z <= last[0]; z += window.axes[0].dilation) {
    for (int64_t y = first[1]; y <= last[1]; y += window.axes[1].dilation) {
      for (int64_t x = first[2]; x <= last[2]; x += window.axes[2].dilation) {
        visit(read(input, window, place, {z, y, x}));
      }
    }
  }
}

}  // namespace

Tensor compute(const Window& window, const Layer& layer, const Inputs& inputs) {
  const bool is_real = is_float(layer.output.dtype);
  const Quantization quantization = layer.input().quantization;
  const std::optional<AverageRule> rule =
      is_real ? std::nullopt : std::optional(AverageRule(layer));
  return generate(layer, [&](int64_t i) {
    const Shape place = place_in(window, i);
    if (window.reduction == Reduction::max) {
      double largest = -HUGE_VAL;
      visit_window(inputs[0], window, place,
                   [&](double value) { largest = larger(largest, value); });
      if (is_real) return clamped(largest, window.clamp);
      return static_cast<double>(clamp_bounds(layer, window.clamp).clamp(std::llround(largest)));
    }
    int64_t count = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      count *= window.axes[axis].taps_on(window.axes[axis].counted, place[1 + axis]);
    }
    double sum = 0;
    float real_sum = 0;
    visit_window(inputs[0], window, place, [&](double value) {
      sum += value - quantization.zero_point;
      real_sum += static_cast<float>(value - quantization.zero_point) * quantization.scale;
    });
    if (!rule) return clamped(sum / static_cast<double>(count), window.clamp);
    return static_cast<double>((*rule)(rule->sums_reals() ? real_sum : sum, count));
  });
}

}  // namespace convrun::reference

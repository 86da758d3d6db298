#include <algorithm>
#include <cmath>
#include <optional>

#include "core/integers.h"
#include "numerics/resize_taps.h"
#include "ops/reference_loops.h"
#include "ops/reference_parts.h"
#include "ops/reference_volume.h"

namespace convrun::reference {
namespace {

// -1 for a cell that takes the constant.
int64_t padded_cell(Border border, int64_t cell, int64_t size) {
  if (border == Border::constant) return cell >= 0 && cell < size ? cell : -1;
  if (border == Border::edge || size == 1) return std::clamp<int64_t>(cell, 0, size - 1);
  const int64_t repeated = border == Border::symmetric ? 1 : 0;
  // The mirrored axis goes there and back again.
  const int64_t period = 2 * (size - 1 + repeated);
  cell = floor_mod(cell, period);
  return cell < size ? cell : period - repeated - cell;
}

// The weighted sum of an output's taps, plus `offset` for each input, in the precision Real.
// Nothing outside a crop. TensorFlow Lite changes columns slowest, and starts each product with
// the input. ONNX Runtime does both the other way round.
template <typename Real>
std::optional<Real> blend(const Tensor& input, const Resize& resize,
                          const std::array<ResizeTaps, 3>& taps, const Shape& place, int offset = 0,
                          bool is_onnx = false) {
  Real sum = 0;
  const Shape counts{taps[is_onnx ? 0 : 2].count, taps[1].count, taps[is_onnx ? 2 : 0].count};
  for (int64_t i = 0; i < counts[0] * counts[1] * counts[2]; ++i) {
    const Shape tap = coordinates_of(i, counts);
    std::array<int64_t, 3> cell{};
    std::array<Real, 3> weight{};
    for (size_t axis = 0; axis < 3; ++axis) {
      const int64_t entry = place[1 + axis] * taps[axis].count + tap[is_onnx ? axis : 2 - axis];
      cell[axis] = taps[axis].cells[entry];
      weight[axis] = taps[axis].weights[entry];
      if (cell[axis] < 0) return std::nullopt;
    }
    const auto value = static_cast<Real>(read(input, resize, place, cell) + offset);
    sum += is_onnx ? weight[2] * weight[1] * weight[0] * value
                   : value * weight[0] * weight[1] * weight[2];
  }
  return sum;
}

Tensor sampled(const Pad& pad, const Layer& layer, const Inputs& inputs) {
  const Shape& shape = inputs[0].shape();
  return generate(layer, [&](int64_t i) {
    const Shape place = coordinates_of(i, layer.output.shape);
    int64_t index = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t cell = padded_cell(pad.border, place[axis] - pad.before[axis], shape[axis]);
      if (cell < 0) return pad.fill.at(0);
      index = index * shape[axis] + cell;
    }
    return inputs[0].at(index);
  });
}

Tensor sampled(const Resize& resize, const Layer& layer, const Inputs& inputs) {
  const std::array taps{resize_taps(layer, 0), resize_taps(layer, 1), resize_taps(layer, 2)};
  const DType dtype = layer.output.dtype;
  const double fill = resize.fill.at(0);
  const ResizeRule rule = resize_rule(layer);
  return generate(layer, [&](int64_t i) {
    const Shape place = place_in(resize, i);
    const auto exact = [&] { return blend<double>(inputs[0], resize, taps, place).value_or(fill); };
    if (rule == ResizeRule::exact_ties_away) return std::round(exact());
    if (rule == ResizeRule::exact_ties_up) return std::floor(exact() + 0.5);
    if (rule == ResizeRule::onnx_floats) {
      const std::optional<float> sum =
          blend<float>(inputs[0], resize, taps, place, 0, /*is_onnx=*/true);
      if (!sum) return fill;
      return is_float(dtype) ? double{*sum} : std::trunc(double{*sum});
    }
    if (is_float(dtype) || resize.interpolation == Interpolation::nearest) return exact();
    const int offset = dtype == DType::int8 ? 128 : 0;
    const std::optional<float> sum = blend<float>(inputs[0], resize, taps, place, offset);
    return sum ? std::clamp<double>(std::floor(*sum + 0.5F), 0, 255) - offset : fill;
  });
}

}  // namespace

Tensor compute(const Sample& sample, const Layer& layer, const Inputs& inputs) {
  return std::visit([&](const auto& function) { return sampled(function, layer, inputs); },
                    sample.function);
}

}  // namespace convrun::reference

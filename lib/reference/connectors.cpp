#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/integers.h"
#include "numerics/connector_rules.h"
#include "numerics/real_functions.h"
#include "numerics/resize_taps.h"
#include "ops/connector_requests.h"
#include "reference/generate.h"
#include "reference/operations.h"

namespace convrun::reference {
namespace {

double clamped(double value, const Activation& clamp) {
  return evaluate<double>(Function::clip, value, clamp.a, clamp.b);
}

// An output's coordinates in its volume.
template <typename SpatialAxis>
Shape place_in(const Volume<SpatialAxis>& volume, int64_t index) {
  const auto& [z, y, x] = volume.axes;
  return coordinates_of(index, {volume.outer, z.output, y.output, x.output, volume.inner});
}

// The input at a cell of that output's image and channel.
template <typename SpatialAxis>
double read(const Tensor& input, const Volume<SpatialAxis>& volume, const Shape& place,
            const std::array<int64_t, 3>& cell) {
  int64_t index = place[0];
  for (size_t axis = 0; axis < 3; ++axis) index = index * volume.axes[axis].input + cell[axis];
  return input.at(index * volume.inner + place[4]);
}

// Visits the inputs in an output's window, in the order of the tensor.
template <typename Visit>
void visit_window(const Tensor& input, const Pooling& pooling, const Shape& place,
                  const Visit& visit) {
  std::array<int64_t, 3> first{};
  std::array<int64_t, 3> last{};
  for (size_t i = 0; i < 3; ++i) {
    const PoolAxis& axis = pooling.axes[i];
    const int64_t start = place[1 + i] * axis.stride - axis.pad;
    first[i] = start >= 0 ? start : start + round_up(-start, axis.dilation);
    last[i] = std::min(start + span_of(axis), axis.input) - 1;
  }
  for (int64_t z = first[0]; z <= last[0]; z += pooling.axes[0].dilation) {
    for (int64_t y = first[1]; y <= last[1]; y += pooling.axes[1].dilation) {
      for (int64_t x = first[2]; x <= last[2]; x += pooling.axes[2].dilation) {
        visit(read(input, pooling, place, {z, y, x}));
      }
    }
  }
}

// NaN goes through.
double larger(double first, double second) {
  return second > first || std::isnan(second) ? second : first;
}

// -1 for a cell that takes the constant.
int64_t padded_cell(Border border, int64_t cell, int64_t size) {
  if (border == Border::constant) return cell >= 0 && cell < size ? cell : -1;
  if (border == Border::edge || size == 1) return std::clamp<int64_t>(cell, 0, size - 1);
  const int64_t repeated = border == Border::symmetric ? 1 : 0;
  // The mirrored axis goes there and back again.
  const int64_t period = 2 * (size - 1 + repeated);
  cell -= floor_div(cell, period) * period;
  return cell < size ? cell : period - repeated - cell;
}

// The weighted sum of an output's taps, plus `offset` for each input, in the precision Real.
// Nothing outside a crop.
template <typename Real>
std::optional<Real> blend(const Tensor& input, const Resize& resize,
                          const std::array<ResizeTaps, 3>& taps, const Shape& place, int offset) {
  Real sum = 0;
  // Columns change slowest, as in TensorFlow Lite.
  const Shape counts{taps[2].count, taps[1].count, taps[0].count};
  for (int64_t i = 0; i < counts[0] * counts[1] * counts[2]; ++i) {
    const Shape tap = coordinates_of(i, counts);
    std::array<int64_t, 3> cell{};
    std::array<Real, 3> weight{};
    for (size_t axis = 0; axis < 3; ++axis) {
      const int64_t entry = place[1 + axis] * taps[axis].count + tap[2 - axis];
      cell[axis] = taps[axis].cells[entry];
      weight[axis] = taps[axis].weights[entry];
      if (cell[axis] < 0) return std::nullopt;
    }
    const auto value = static_cast<Real>(read(input, resize, place, cell) + offset);
    sum += value * weight[0] * weight[1] * weight[2];
  }
  return sum;
}

}  // namespace

Tensor compute(const Pooling& pooling, const Layer& layer, const Inputs& inputs) {
  const bool is_real = is_float(layer.output.dtype);
  const Quantization quantization = layer.input().quantization;
  const std::optional<AverageRule> rule =
      is_real ? std::nullopt : std::optional(AverageRule(layer));
  return generate(layer, [&](int64_t i) {
    const Shape place = place_in(pooling, i);
    if (pooling.reduction == Reduction::max) {
      double largest = -HUGE_VAL;
      visit_window(inputs[0], pooling, place,
                   [&](double value) { largest = larger(largest, value); });
      if (is_real) return clamped(largest, pooling.clamp);
      return static_cast<double>(clamp_bounds(layer, pooling.clamp).clamp(std::llround(largest)));
    }
    int64_t count = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      count *= pooling.axes[axis].taps_on(pooling.axes[axis].counted, place[1 + axis]);
    }
    double sum = 0;
    float real_sum = 0;
    visit_window(inputs[0], pooling, place, [&](double value) {
      sum += value - quantization.zero_point;
      real_sum += static_cast<float>(value - quantization.zero_point) * quantization.scale;
    });
    if (!rule) return clamped(sum / static_cast<double>(count), pooling.clamp);
    return static_cast<double>((*rule)(rule->sums_reals() ? real_sum : sum, count));
  });
}

Tensor compute(const Softmax& softmax, const Layer& layer, const Inputs& inputs) {
  const Shape& shape = layer.output.shape;
  const int64_t length = shape[softmax.axis];
  const int64_t stride = strides_of(shape)[softmax.axis];
  const std::optional<SoftmaxRule> rule =
      is_float(layer.output.dtype) ? std::nullopt : std::optional(SoftmaxRule(layer));
  Tensor output(layer.output.dtype, shape);
  for (int64_t row = 0; row < output.size() / length; ++row) {
    const int64_t first = row / stride * stride * length + row % stride;
    std::vector<double> values(length);
    for (int64_t i = 0; i < length; ++i) values[i] = inputs[0].at(first + i * stride);
    const double largest = std::accumulate(values.begin(), values.end(), -HUGE_VAL, larger);
    if (rule) {
      std::vector<int64_t> distances(length);
      for (int64_t i = 0; i < length; ++i) distances[i] = std::llround(largest - values[i]);
      const std::vector<int64_t> stored = (*rule)(distances);
      for (int64_t i = 0; i < length; ++i) output.set_integer(first + i * stride, stored[i]);
      continue;
    }
    double sum = 0;
    for (double& value : values) {
      value = std::exp((value - largest) * softmax.beta);
      sum += value;
    }
    for (int64_t i = 0; i < length; ++i) output.set(first + i * stride, values[i] / sum);
  }
  return output;
}

Tensor compute(const Concat& concat, const Layer& layer, const Inputs& inputs) {
  const DType dtype = layer.output.dtype;
  const int64_t rows = product_of(layer.output.shape, 0, concat.axis);
  Bytes bytes(layer.output.byte_size());
  const int64_t row_bytes = std::ssize(bytes) / rows;
  int64_t start = 0;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const std::span<const std::byte> from = inputs[index].bytes();
    const int64_t run = std::ssize(from) / rows;
    const ByteTable table = is_8bit(dtype) ? concat_table(layer, index) : ByteTable();
    for (int64_t i = 0; i < std::ssize(from); ++i) {
      bytes[i / run * row_bytes + start + i % run] =
          is_8bit(dtype) ? std::byte{table[std::to_integer<int>(from[i])]} : from[i];
    }
    start += run;
  }
  return {dtype, layer.output.shape, std::move(bytes)};
}

Tensor compute(const Pad& pad, const Layer& layer, const Inputs& inputs) {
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

Tensor compute(const Transpose& transpose, const Layer& layer, const Inputs& inputs) {
  return inputs[0]
      .reshaped(transpose.view)
      .transposed(transpose.order)
      .reshaped(layer.output.shape);
}

Tensor compute(const Resize& resize, const Layer& layer, const Inputs& inputs) {
  const std::array taps{resize_taps(layer, 0), resize_taps(layer, 1), resize_taps(layer, 2)};
  const DType dtype = layer.output.dtype;
  const double fill = resize.fill.at(0);
  return generate(layer, [&](int64_t i) {
    const Shape place = place_in(resize, i);
    if (is_float(dtype)) return blend<double>(inputs[0], resize, taps, place, 0).value_or(fill);
    if (resizes_in_integers(layer)) {
      return std::round(blend<double>(inputs[0], resize, taps, place, 0).value_or(fill));
    }
    const int offset = dtype == DType::int8 ? 128 : 0;
    const std::optional<float> sum = blend<float>(inputs[0], resize, taps, place, offset);
    return sum ? std::clamp<double>(std::floor(*sum + 0.5F), 0, 255) - offset : fill;
  });
}

}  // namespace convrun::reference

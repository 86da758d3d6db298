#include "numerics/resize_taps.h"

#include <algorithm>
#include <cmath>

namespace convrun {
namespace {

// In float32 and in each framework's order, which decides the cell that a tie falls in.
double float_position(Coordinates coordinates, const ResizeAxis& axis, bool divides, int64_t cell) {
  const auto x = static_cast<float>(cell);
  const auto input = static_cast<float>(axis.input);
  const auto output = static_cast<float>(axis.output);
  const float scale = axis.scale != 0 ? axis.scale : output / input;
  const float length = axis.scale != 0 ? input * axis.scale : output;
  const auto shrunk = [&](float value) {
    return divides || axis.scale != 0 ? value / scale : value * (input / output);
  };
  switch (coordinates) {
    case Coordinates::half_pixel: return shrunk(x + 0.5F) - 0.5F;
    case Coordinates::pytorch: return axis.output > 1 ? shrunk(x + 0.5F) - 0.5F : 0;
    case Coordinates::symmetric: return input / 2 * (1 - output / length) + shrunk(x + 0.5F) - 0.5F;
    case Coordinates::asymmetric: return shrunk(x);
    case Coordinates::centres: return shrunk(x + 0.5F);
    case Coordinates::corner_centres:
      return axis.output > 1 ? (x + 0.5F) * ((input - 1) / (length - 1)) : shrunk(x + 0.5F);
    case Coordinates::align_corners:
      if (axis.output == 1) return 0;
      return divides ? x * (input - 1) / (length - 1) : x * ((input - 1) / (length - 1));
    case Coordinates::crop: break;
  }
  if (axis.output == 1) return (axis.start + axis.end) / 2 * (input - 1);
  return axis.start * (input - 1) + x * (axis.end - axis.start) * (input - 1) / (length - 1);
}

double integer_position(Coordinates coordinates, const ResizeAxis& axis, int64_t cell) {
  const int64_t corners = coordinates == Coordinates::align_corners && axis.output > 1 ? 1 : 0;
  const int64_t outputs = axis.output - corners;
  const int64_t step = (1024 * (axis.input - corners) + outputs / 2) / outputs;
  const int64_t offset = coordinates == Coordinates::half_pixel ? step / 2 - 512 : 0;
  return static_cast<double>(cell * step + offset) / 1024;
}

double xnnpack_position(Coordinates coordinates, const ResizeAxis& axis, int64_t cell) {
  const int64_t corners = coordinates == Coordinates::align_corners && axis.output > 1 ? 1 : 0;
  const float step =
      static_cast<float>(axis.input - corners) / static_cast<float>(axis.output - corners);
  const float offset = coordinates == Coordinates::half_pixel ? 0.5F * step - 0.5F : 0;
  const float position = std::max(static_cast<float>(cell) * step + offset, 0.0F);
  return std::nearbyint(2048.0 * position) / 2048;
}

double position_of(const Layer& layer, const Resize& resize, const ResizeAxis& axis, int64_t cell) {
  switch (resize_rule(layer)) {
    case ResizeRule::exact_ties_away: return integer_position(resize.coordinates, axis, cell);
    case ResizeRule::exact_ties_up: return xnnpack_position(resize.coordinates, axis, cell);
    default: return float_position(resize.coordinates, axis, is_onnx(layer.rounding), cell);
  }
}

double nearest_cell(Nearest rule, const ResizeAxis& axis, double position) {
  switch (rule) {
    case Nearest::prefer_floor: return std::ceil(position - 0.5);
    case Nearest::prefer_ceil: return std::floor(position + 0.5);
    case Nearest::floor: return std::floor(position);
    case Nearest::by_scale:
      return axis.output < axis.input ? std::ceil(position) : std::floor(position);
    case Nearest::ceil: break;
  }
  return std::ceil(position);
}

// Keys's kernel.
double cubic_weight(double distance, double a) {
  const double d = std::abs(distance);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
}

void add_taps(const Resize& resize, ResizeRule rule, const ResizeAxis& axis, double position,
              ResizeTaps& taps) {
  const auto last = static_cast<double>(axis.input - 1);
  const auto add = [&](double cell, double weight) {
    taps.cells.push_back(static_cast<int32_t>(std::clamp(cell, 0.0, last)));
    taps.weights.push_back(static_cast<float>(weight));
  };
  if (resize.coordinates == Coordinates::crop && !(position >= 0 && position <= last)) {
    taps.cells.insert(taps.cells.end(), taps.count, -1);
    taps.weights.insert(taps.weights.end(), taps.count, 0);
  } else if (taps.count == 1) {
    add(nearest_cell(resize.nearest, axis, position), 1);
  } else if (rule == ResizeRule::onnx_floats) {
    // Truncation shows the last bit of each weight. Past the last cell, both taps take half of it.
    position = std::clamp(position, 0.0, last);
    const double lower = std::floor(position);
    add(lower, lower < last ? lower + 1 - position : 0.5);
    add(lower + 1, lower < last ? position - lower : 0.5);
  } else if (taps.count == 2) {
    const double lower = std::clamp(std::floor(position), 0.0, last);
    const auto fraction = static_cast<float>(position - lower);
    add(lower, 1 - fraction);
    add(std::ceil(position), fraction);
  } else {
    std::array<double, 4> weights{};
    const double first = std::floor(position) - 1;
    for (int i = 0; i < 4; ++i) {
      const bool is_excluded = resize.exclude_outside && (first + i < 0 || first + i > last);
      weights[i] = is_excluded ? 0 : cubic_weight(first + i - position, resize.cubic_a);
    }
    const double sum = weights[0] + weights[1] + weights[2] + weights[3];
    for (int i = 0; i < 4; ++i) add(first + i, weights[i] / sum);
  }
}

}  // namespace

ResizeRule resize_rule(const Layer& layer) {
  const Resize& resize = *layer.sample()->as<Resize>();
  const DType dtype = layer.output.dtype;
  if (resize.interpolation != Interpolation::linear) return ResizeRule::rounded_floats;
  if (is_onnx(layer.rounding) && (is_8bit(dtype) || dtype == DType::float32))
    return ResizeRule::onnx_floats;
  const bool is_tflite_form = resize.coordinates == Coordinates::half_pixel ||
                              resize.coordinates == Coordinates::align_corners ||
                              resize.coordinates == Coordinates::asymmetric;
  if (is_float(dtype) || !is_tflite_form || resize.axes.back().scale != 0)
    return ResizeRule::rounded_floats;
  if (layer.rounding == Rounding::xnnpack) return ResizeRule::exact_ties_up;
  return dtype != DType::uint8 ? ResizeRule::exact_ties_away : ResizeRule::rounded_floats;
}

ResizeTaps resize_taps(const Layer& layer, size_t axis) {
  const Resize& resize = *layer.sample()->as<Resize>();
  const ResizeAxis& along = resize.axes[axis];
  ResizeTaps taps;
  const ResizeRule rule = resize_rule(layer);
  const bool blends = along.input > 1 || (rule == ResizeRule::onnx_floats && along.output > 1);
  if (blends && resize.interpolation != Interpolation::nearest) {
    taps.count = resize.interpolation == Interpolation::linear ? 2 : 4;
  }
  for (int64_t cell = 0; cell < along.output; ++cell) {
    add_taps(resize, rule, along, position_of(layer, resize, along, cell), taps);
  }
  return taps;
}

}  // namespace convrun

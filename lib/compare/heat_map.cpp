#include "compare/heat_map.h"

#include <algorithm>
#include <cmath>

#include "io/picture.h"

namespace convrun {

Tensor draw_heat_map(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                     size_t channel_axis) {
  const Tensor left = as_rows_of_pixels(actual, channel_axis);
  const Tensor right = as_rows_of_pixels(expected, channel_axis);
  const Shape& shape = left.shape();
  std::vector<double> errors(shape[0] * shape[1]);
  double largest = 0;
  for (int64_t i = 0; i < left.size(); ++i) {
    if (tolerance.accepts(left.at(i), right.at(i))) continue;
    const double error = absolute_error(left.at(i), right.at(i));
    errors[i / shape[2]] = std::max(errors[i / shape[2]], error);
    if (std::isfinite(error)) largest = std::max(largest, error);
  }
  Tensor pixels(DType::uint8, {shape[0], shape[1], 3});
  for (int64_t i = 0; i < std::ssize(errors); ++i) {
    if (errors[i] == 0) continue;
    // Red fills first, then green, then blue. Even the smallest error is plain to see.
    const double heat = 0.6 + 2.4 * (std::isfinite(errors[i]) ? errors[i] / largest : 1);
    for (int colour = 0; colour < 3; ++colour) {
      pixels.set(3 * i + colour, std::round(255 * std::clamp(heat - colour, 0.0, 1.0)));
    }
  }
  return pixels;
}

std::filesystem::path heat_map_path(const std::filesystem::path& asked, const std::string& name) {
  return asked.parent_path() / formatted("{}_{}.png", asked.stem().string(), name);
}

}  // namespace convrun

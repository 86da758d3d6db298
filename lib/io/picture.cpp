#include "io/picture.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "io/image_input.h"
#include "ops/validation.h"

namespace convrun {
namespace {

double to_pixel(double value) {
  return std::isnan(value) ? 0 : std::round(std::clamp(value, 0.0, 255.0));
}

// Maps the finite values at first, first + step, ... onto 0 to 255.
class Stretch {
 public:
  Stretch(const Tensor& tensor, int64_t first, int64_t step) {
    for (int64_t i = first; i < tensor.size(); i += step) {
      if (!std::isfinite(tensor.at(i))) continue;
      low_ = std::min(low_, tensor.at(i));
      high_ = std::max(high_, tensor.at(i));
    }
  }
  double operator()(double value) const { return to_pixel((value - low_) / (high_ - low_) * 255); }

 private:
  double low_ = kInfinity;
  double high_ = -kInfinity;
};

Tensor draw_grid(const Tensor& rows) {
  const int64_t height = rows.shape()[0];
  const int64_t width = rows.shape()[1];
  const int64_t maps = rows.shape()[2];
  const auto across = static_cast<int64_t>(std::ceil(std::sqrt(static_cast<double>(maps))));
  // Maps are a pixel apart.
  const int64_t pitch = across * (width + 1) - 1;
  Tensor grid(DType::uint8, {ceil_div(maps, across) * (height + 1) - 1, pitch, 1});
  for (int64_t map = 0; map < maps; ++map) {
    const Stretch stretch(rows, map, maps);
    const int64_t corner = map / across * (height + 1) * pitch + map % across * (width + 1);
    for (int64_t pixel = 0; pixel < height * width; ++pixel) {
      grid.set(corner + pixel / width * pitch + pixel % width,
               stretch(rows.at(pixel * maps + map)));
    }
  }
  return grid;
}

// The inverse of image_to_tensor.
double pixel_of(double value, int64_t channel, const TensorInfo& info,
                const PictureOptions& options) {
  if (!is_float(info.dtype)) {
    if (options.mean.empty() && options.deviation.empty()) {
      return to_pixel(value + (info.dtype == DType::int8 ? 128 : 0));
    }
    const Quantization& quantization = info.quantization;
    value = (value - quantization.zero_point) * (quantization.has_scale() ? quantization.scale : 1);
  }
  return to_pixel(value * of_channel(options.deviation, channel, 1) +
                  of_channel(options.mean, channel, 0));
}

}  // namespace

Tensor as_rows_of_pixels(const Tensor& tensor, size_t channel_axis) {
  const Shape& shape = tensor.shape();
  if (shape.size() < 3) {
    const int64_t width = shape.empty() ? 1 : shape.back();
    return tensor.reshaped({tensor.size() / width, width, 1});
  }
  std::vector<size_t> order;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis != channel_axis) order.push_back(axis);
  }
  const int64_t width = shape[order.back()];
  const int64_t channels = shape[channel_axis];
  order.push_back(channel_axis);
  return tensor.transposed(order).reshaped({tensor.size() / width / channels, width, channels});
}

Tensor draw_picture(const Tensor& tensor, const Layer& layer, const PictureOptions& options,
                    std::vector<std::string>& notes) {
  const Tensor rows = as_rows_of_pixels(tensor, layer.channel_axis);
  const int64_t channels = rows.shape()[2];
  if (channels == 2 || channels > 4) return draw_grid(rows);
  if (!options.mean.empty()) check_per_channel(options.mean.size(), channels, "output.mean");
  if (!options.deviation.empty())
    check_per_channel(options.deviation.size(), channels, "output.std");

  const Stretch stretch(rows, 0, 1);
  Tensor picture(DType::uint8, rows.shape());
  double brightest = 0;
  for (int64_t i = 0; i < rows.size(); ++i) {
    picture.set(i, options.normalize ? stretch(rows.at(i))
                                     : pixel_of(rows.at(i), i % channels, layer.output, options));
    if (i % channels != 3) brightest = std::max(brightest, picture.at(i));
  }
  constexpr double kNearlyBlack = 16;
  if (brightest < kNearlyBlack && !options.normalize) {
    notes.emplace_back(
        "warning: the picture is nearly black. Give output.mean and output.std, or set "
        "output.normalize to true.");
  }
  return picture;
}

}  // namespace convrun

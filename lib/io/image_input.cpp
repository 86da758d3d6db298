#include "io/image_input.h"

#include <algorithm>
#include <cmath>

#include "io/image_format.h"
#include "numerics/conventions.h"
#include "ops/validation.h"

namespace convrun {
namespace {

constexpr int64_t kOpaque = -1;

int64_t wanted_channels(int64_t stored, const ImageOptions& options) {
  if (options.channels != 0) return options.channels;
  const int64_t without_alpha = stored < 3 ? 1 : 3;
  for (const int64_t channels : {stored, without_alpha}) {
    if (options.channels_divide % channels == 0) return channels;
  }
  return 1;
}

// For each channel of the tensor, the file's channel that fills it, or kOpaque.
std::vector<int64_t> channel_sources(int64_t stored, int64_t wanted, bool bgr) {
  std::vector<int64_t> sources{0};
  if (wanted >= 3) sources = stored >= 3 ? std::vector<int64_t>{0, 1, 2} : std::vector<int64_t>(3);
  if (bgr) std::reverse(sources.begin(), sources.end());
  if (wanted % 2 == 0) sources.push_back(stored % 2 == 0 ? stored - 1 : kOpaque);
  return sources;
}

// ITU-R BT.601 luma in Pillow's integer weights, keeping an alpha channel.
Tensor to_grey(const Tensor& pixels) {
  const int64_t stored = pixels.shape()[2];
  const int64_t kept = stored - 2;
  Tensor grey(pixels.dtype(), {pixels.shape()[0], pixels.shape()[1], kept});
  for (int64_t i = 0; i < pixels.size() / stored; ++i) {
    const auto sample = [&](int64_t channel) { return pixels.integer_at(i * stored + channel); };
    grey.set_integer(i * kept,
                     (19595 * sample(0) + 38470 * sample(1) + 7471 * sample(2) + 32768) >> 16);
    if (kept == 2) grey.set_integer(i * kept + 1, sample(3));
  }
  return grey;
}

// The two cells that a resized cell lies between, with half-pixel centres.
struct Blend {
  int64_t first, second;
  double weight;  // of the second
};

Blend blend_at(int64_t index, int64_t from, int64_t to) {
  const double centre =
      (static_cast<double>(index) + 0.5) * static_cast<double>(from) / static_cast<double>(to) -
      0.5;
  const double position = std::clamp(centre, 0.0, static_cast<double>(from - 1));
  const auto first = static_cast<int64_t>(position);
  return {first, std::min(first + 1, from - 1), position - static_cast<double>(first)};
}

double sample(const Tensor& pixels, const Blend& y, const Blend& x, int64_t channel) {
  if (channel == kOpaque) return pixels.dtype() == DType::uint8 ? 255 : 65535;
  const Shape& shape = pixels.shape();
  const auto along_row = [&](int64_t row) {
    return std::lerp(pixels.at((row * shape[1] + x.first) * shape[2] + channel),
                     pixels.at((row * shape[1] + x.second) * shape[2] + channel), x.weight);
  };
  return std::lerp(along_row(y.first), along_row(y.second), y.weight);
}

bool is_normalized(const ImageOptions& options) {
  return !options.mean.empty() || !options.deviation.empty();
}

double element_of(double pixel, int64_t channel, const ImageOptions& options) {
  if (!is_float(options.dtype) && !is_normalized(options)) {
    return std::round(pixel) - (options.dtype == DType::int8 ? 128 : 0);
  }
  const float real = (static_cast<float>(pixel) - of_channel(options.mean, channel, 0)) /
                     of_channel(options.deviation, channel, 1);
  if (options.dtype == DType::float16 && std::isinf(half_to_float(half_from_double(real)))) {
    throw Error(formatted("the pixel {} is beyond float16", pixel),
                R"(Use float32, or give a "std" that scales it down.)")
        .at("input.dtype");
  }
  if (is_float(options.dtype)) return real;
  return static_cast<double>(
      quantize_value(real, options.quantization, options.dtype, options.rounding));
}

void check_options(const Tensor& pixels, const ImageOptions& options, int64_t channels) {
  if (!options.mean.empty()) check_per_channel(options.mean.size(), channels, "input.mean");
  if (!options.deviation.empty())
    check_per_channel(options.deviation.size(), channels, "input.std");
  if (is_float(options.dtype)) return;
  if (is_normalized(options)) {
    if (options.quantization.has_scale()) return;
    throw Error(formatted("missing: mean and std give real values, which {} holds by a scale",
                          name_of(options.dtype)),
                R"(Give one, or "dtype": "float32".)")
        .at("input.scale");
  }
  if (pixels.dtype() != DType::uint8 && options.dtype != DType::int32) {
    throw Error(formatted("a 16-bit image does not fit {}", name_of(options.dtype)),
                R"(Use a float dtype, or give "mean" and "std" to scale it.)")
        .at("input.dtype");
  }
}

bool looks_like_unit_range(const ImageOptions& options) {
  const auto are_fractions = [](const std::vector<float>& values) {
    return !values.empty() && std::all_of(values.begin(), values.end(),
                                          [](float value) { return value > 0 && value < 1; });
  };
  return are_fractions(options.mean) && are_fractions(options.deviation);
}

}  // namespace

Tensor image_to_tensor(const Tensor& pixels, const ImageOptions& options,
                       std::vector<std::string>& notes) {
  const int64_t channels = wanted_channels(pixels.shape()[2], options);
  const Tensor source = pixels.shape()[2] >= 3 && channels < 3 ? to_grey(pixels) : pixels;
  const Shape& stored = source.shape();
  const std::vector<int64_t> sources = channel_sources(stored[2], channels, options.bgr);
  check_options(pixels, options, channels);
  if (looks_like_unit_range(options)) {
    notes.emplace_back(
        "warning: mean and std look like torchvision's 0-to-1 units, but convrun takes them in "
        "pixel units. Multiply both by 255.");
  }

  const Shape size = options.resize.empty() ? Shape{stored[0], stored[1]} : options.resize;
  check_pixel_count(size[1], size[0]);
  Tensor tensor(options.dtype, {1, size[0], size[1], channels});
  int64_t next = 0;
  for (int64_t row = 0; row < size[0]; ++row) {
    const Blend y = blend_at(row, stored[0], size[0]);
    for (int64_t column = 0; column < size[1]; ++column) {
      const Blend x = blend_at(column, stored[1], size[1]);
      for (int64_t channel = 0; channel < channels; ++channel) {
        tensor.set(next++, element_of(sample(source, y, x, sources[channel]), channel, options));
      }
    }
  }
  return options.channels_first ? tensor.transposed({0, 3, 1, 2}) : tensor;
}

}  // namespace convrun

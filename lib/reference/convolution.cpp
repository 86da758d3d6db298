#include <optional>

#include "core/integers.h"
#include "core/parallel.h"
#include "numerics/conventions.h"
#include "numerics/real_functions.h"
#include "reference/operations.h"

namespace convrun::reference {
namespace {

// The input cell that a tap joins to an output cell, if there is one.
std::optional<int64_t> source_of(const Axis& axis, bool transposed, int64_t output, int64_t tap) {
  int64_t input = output * axis.stride + tap * axis.dilation - axis.pad;
  if (transposed) {
    const int64_t spread = output + axis.pad - tap * axis.dilation;
    if (spread % axis.stride != 0) return std::nullopt;
    input = spread / axis.stride;
  }
  return input >= 0 && input < axis.input ? std::optional(input) : std::nullopt;
}

// Sums of products, without the bias. They are exact for 8-bit layers too: a product has 16 bits,
// and a double 53.
class Sums {
 public:
  Sums(const Convolution& conv, const Layer& layer, const Tensor& input)
      : conv_(conv), layer_(layer), input_(input), weights_(conv.weights.size()) {
    auto next = weights_.begin();
    for (int64_t tap = 0; tap < conv.taps(); ++tap) {
      for (int64_t in = 0; in < conv.input_channels; ++in) {
        const int64_t first = in / conv.group_inputs() * conv.group_outputs();
        for (int64_t out = first; out < first + conv.group_outputs(); ++out) {
          *next++ = static_cast<float>(conv.weight(out, tap, in % conv.group_inputs()));
        }
      }
    }
  }

  // Where an element lies in a tensor of the layer's layout.
  [[nodiscard]] int64_t index(int64_t image, int64_t pixel, int64_t pixels, int64_t channel,
                              int64_t channels) const {
    return layer_.channels_first() ? (image * channels + channel) * pixels + pixel
                                   : (image * pixels + pixel) * channels + channel;
  }

  void of_pixel(int64_t image, int64_t pixel, std::vector<double>& sums) const {
    const auto& [depth, height, width] = conv_.axes;
    const bool transposed = conv_.kind == ConvolutionKind::transposed;
    const int64_t row = pixel / width.output;
    sums.assign(conv_.output_channels, 0);
    for (int64_t kz = 0; kz < depth.kernel; ++kz) {
      const auto z = source_of(depth, transposed, row / height.output, kz);
      for (int64_t ky = 0; z && ky < height.kernel; ++ky) {
        const auto y = source_of(height, transposed, row % height.output, ky);
        for (int64_t kx = 0; y && kx < width.kernel; ++kx) {
          const auto x = source_of(width, transposed, pixel % width.output, kx);
          if (!x) continue;
          add_tap(image, (*z * height.input + *y) * width.input + *x,
                  (kz * height.kernel + ky) * width.kernel + kx, sums);
        }
      }
    }
  }

 private:
  void add_tap(int64_t image, int64_t pixel, int64_t tap, std::vector<double>& sums) const {
    const int64_t inputs = conv_.group_inputs();
    const int64_t outputs = conv_.group_outputs();
    const float* weights = &weights_[tap * conv_.input_channels * outputs];
    for (int64_t group = 0; group < conv_.groups; ++group) {
      double* group_sums = &sums[group * outputs];
      for (int64_t in = group * inputs; in < (group + 1) * inputs; ++in, weights += outputs) {
        const double x =
            input_.at(index(image, pixel, conv_.input_pixels(), in, conv_.input_channels)) -
            layer_.input().quantization.zero_point;
        for (int64_t out = 0; out < outputs; ++out) group_sums[out] += x * weights[out];
      }
    }
  }

  const Convolution& conv_;
  const Layer& layer_;
  const Tensor& input_;
  std::vector<float> weights_;  // [tap][input channel][output of its group]
};

// An output of finish(sum with bias, channel, index in the output).
template <typename Finish>
Tensor convolve(const Convolution& conv, const Layer& layer, const Tensor& input,
                const Finish& finish) {
  const Sums sums(conv, layer, input);
  const int64_t pixels = conv.output_pixels();
  Tensor output(layer.output.dtype, layer.output.shape);
  parallel_for(conv.batch * pixels, conv.weights.size(), [&](int64_t begin, int64_t end) {
    std::vector<double> row;
    for (int64_t i = begin; i < end; ++i) {
      sums.of_pixel(i / pixels, i % pixels, row);
      for (int64_t channel = 0; channel < conv.output_channels; ++channel) {
        const int64_t index =
            sums.index(i / pixels, i % pixels, pixels, channel, conv.output_channels);
        output.set(index, finish(row[channel] + conv.bias.at(channel), channel, index));
      }
    }
  });
  return output;
}

int32_t accumulator(double sum) { return wrap32(static_cast<int64_t>(sum)); }

int64_t rescaled(int32_t sum, RescaleMethod method, double scale) {
  switch (method) {
    case RescaleMethod::round_twice: return round_twice(sum, to_fixed_point(scale));
    case RescaleMethod::round_once: return round_once(sum, to_fixed_point(scale));
    case RescaleMethod::float64: return round_to_integer(sum * scale, false);
    case RescaleMethod::float32: break;
  }
  return round_to_integer(static_cast<float>(sum) * static_cast<float>(scale), true);
}

}  // namespace

Tensor compute(const Convolution& conv, const Layer& layer, const Inputs& inputs) {
  const Activation& activation = conv.activation;
  if (is_float(layer.output.dtype)) {
    const Tensor slopes =
        activation.slope.empty() ? Tensor() : activation.slope.broadcast(layer.output.shape);
    return convolve(conv, layer, inputs[0], [&](double sum, int64_t /*channel*/, int64_t index) {
      const double a = slopes.empty() ? activation.a : slopes.at(index);
      return evaluate<double>(activation.function, sum, a, activation.b);
    });
  }
  if (layer.output.dtype == DType::int32) {
    return convolve(conv, layer, inputs[0], [](double sum, int64_t /*channel*/, int64_t /*index*/) {
      return accumulator(sum);
    });
  }
  const Rescale rescale = rescale_of(layer);
  Tensor output =
      convolve(conv, layer, inputs[0], [&](double sum, int64_t channel, int64_t /*index*/) {
        const int64_t steps = rescaled(accumulator(sum), rescale.method, rescale.scales[channel]);
        return static_cast<double>(rescale.bounds.clamp(rescale.zero_point + steps));
      });
  if (activation.is_clamp()) return output;
  return compute(activation, activation_after(layer, layer.output.dtype), {output});
}

}  // namespace convrun::reference

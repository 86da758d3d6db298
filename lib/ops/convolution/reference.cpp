#include <optional>

#include "core/integers.h"
#include "core/parallel.h"
#include "numerics/conventions.h"
#include "numerics/real_functions.h"
#include "ops/reference.h"
#include "ops/reference_loops.h"
#include "ops/reference_parts.h"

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

// Where an element lies in an input or an output.
int64_t index_of(bool channels_first, int64_t image, int64_t pixel, int64_t pixels, int64_t channel,
                 int64_t channels) {
  return channels_first ? (image * channels + channel) * pixels + pixel
                        : (image * pixels + pixel) * channels + channel;
}

// Sums of products, without the bias, for the outputs of each group from `first` to `end`. They
// are exact for quantized layers too: a product has at most 24 bits, and a double 53.
class Sums {
 public:
  Sums(const Layer& layer, const Tensor& input, int64_t first, int64_t end)
      : conv_(*layer.convolution()), layer_(layer), input_(input), outputs_(end - first) {
    weights_.reserve(conv_.taps() * conv_.input_channels * outputs_);
    for (int64_t tap = 0; tap < conv_.taps(); ++tap) {
      for (int64_t in = 0; in < conv_.input_channels; ++in) {
        const int64_t group_start = in / conv_.group_inputs() * conv_.group_outputs();
        for (int64_t out = group_start + first; out < group_start + end; ++out) {
          weights_.push_back(static_cast<float>(conv_.weight(out, tap, in % conv_.group_inputs())));
        }
      }
    }
  }

  void of_pixel(int64_t image, int64_t pixel, std::vector<double>& sums) const {
    const auto& [depth, height, width] = conv_.axes;
    const bool transposed = conv_.kind == ConvolutionKind::transposed;
    const int64_t row = pixel / width.output;
    sums.assign(conv_.groups * outputs_, 0);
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
    const int64_t outputs = outputs_;
    const float* weights = &weights_[tap * conv_.input_channels * outputs];
    for (int64_t group = 0; group < conv_.groups; ++group) {
      double* group_sums = &sums[group * outputs];
      for (int64_t in = group * inputs; in < (group + 1) * inputs; ++in, weights += outputs) {
        const double x = input_.at(index_of(conv_.input_channels_first, image, pixel,
                                            conv_.input_pixels(), in, conv_.input_channels)) -
                         layer_.input().quantization.zero_point;
        for (int64_t out = 0; out < outputs; ++out) group_sums[out] += x * weights[out];
      }
    }
  }

  const Convolution& conv_;
  const Layer& layer_;
  const Tensor& input_;
  int64_t outputs_;             // of a group
  std::vector<float> weights_;  // [tap][input channel][output of its group]
};

// An output of finish(sum with bias, channel, index in the output).
template <typename Finish>
Tensor convolve(const Convolution& conv, const Layer& layer, const Tensor& input,
                const Finish& finish) {
  // Large weights become floats a part at a time, to save memory.
  constexpr int64_t kWeightsAtOnce = int64_t{1} << 22;
  const int64_t part = ceil_div(kWeightsAtOnce, conv.taps() * conv.input_channels);
  const int64_t pixels = conv.output_pixels();
  Tensor output(layer.output.dtype, layer.output.shape);
  for (int64_t first = 0; first < conv.group_outputs(); first += part) {
    const int64_t last = std::min(first + part, conv.group_outputs());
    const Sums sums(layer, input, first, last);
    parallel_for(conv.batch * pixels, conv.weights.size(), [&](int64_t begin, int64_t end) {
      std::vector<double> row;
      for (int64_t i = begin; i < end; ++i) {
        sums.of_pixel(i / pixels, i % pixels, row);
        auto sum = row.begin();
        for (int64_t start = 0; start < conv.output_channels; start += conv.group_outputs()) {
          for (int64_t channel = start + first; channel < start + last; ++channel) {
            const int64_t index = index_of(layer.channels_first(), i / pixels, i % pixels, pixels,
                                           channel, conv.output_channels);
            output.set(index, finish(*sum++ + conv.bias.at(channel), channel, index));
          }
        }
      }
    });
  }
  return output;
}

int64_t accumulator(double sum, bool is_wide) {
  return is_wide ? static_cast<int64_t>(sum) : wrap32(static_cast<int64_t>(sum));
}

int64_t rescaled(int64_t sum, RescaleMethod method, double scale) {
  switch (method) {
    case RescaleMethod::round_twice: return round_twice(sum, to_fixed_point(scale));
    case RescaleMethod::round_once: return round_once(sum, to_fixed_point(scale));
    case RescaleMethod::round_wide: return round_wide(sum, to_fixed_point(scale));
    case RescaleMethod::float64: return round_to_integer(static_cast<double>(sum) * scale, false);
    case RescaleMethod::float32: break;
  }
  return round_to_integer(static_cast<float>(sum) * static_cast<float>(scale), true);
}

Tensor own_result(const Layer& layer, const Inputs& inputs) {
  const Convolution& conv = *layer.convolution();
  const Activation& activation = conv.activation;
  if (is_float(layer.output.dtype)) {
    const Broadcast slopes(activation.slope, layer.output.shape);
    return convolve(conv, layer, inputs[0], [&](double sum, int64_t /*channel*/, int64_t index) {
      const double a = activation.slope.empty() ? activation.a : slopes.at(index);
      return evaluate<double>(activation.function, sum, a, activation.b);
    });
  }
  if (layer.output.dtype == DType::int32) {
    return convolve(conv, layer, inputs[0], [](double sum, int64_t /*channel*/, int64_t /*index*/) {
      return static_cast<double>(accumulator(sum, false));
    });
  }
  const Rescale rescale = rescale_of(layer);
  Tensor output =
      convolve(conv, layer, inputs[0], [&](double sum, int64_t channel, int64_t /*index*/) {
        const int64_t steps = rescaled(accumulator(sum, conv.has_64bit_sums()), rescale.method,
                                       rescale.scales[channel]);
        return static_cast<double>(rescale.bounds.clamp(rescale.zero_point + steps));
      });
  if (activation.is_clamp()) return output;
  return compute_steps({{activation_after(layer, layer.output.dtype)}}, {output}).front();
}

}  // namespace

Tensor compute(const Convolution& conv, const Layer& layer, const Inputs& inputs) {
  Inputs results = inputs;
  if (conv.prologue)
    results.front() = run_reference(*conv.prologue, prologue_inputs(layer, inputs));
  results.front() = own_result(before_epilogue(layer), results);
  return conv.epilogue.steps.empty() ? results.front()
                                     : compute_steps(conv.epilogue, results).front();
}

}  // namespace convrun::reference

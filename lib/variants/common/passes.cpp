#include "variants/common/passes.h"

#include <algorithm>
#include <numeric>

#include "core/integers.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

struct Phase {
  PassAxis axis;
  std::vector<int64_t> taps;  // the layer's
};

PassAxis whole_axis(const Axis& axis) {
  return {wrap32(axis.input),
          wrap32(axis.output),
          wrap32(axis.kernel),
          wrap32(axis.stride),
          wrap32(axis.dilation),
          wrap32(axis.pad),
          0,
          1,
          wrap32(axis.output)};
}

// Output first + j * stride takes tap t from input j + (first + pad - t * dilation) / stride,
// where that divides. `taps` are those, from the last back, so their inputs are evenly spaced.
Phase transposed_phase(const Axis& axis, int64_t first, std::vector<int64_t> taps) {
  Phase phase{whole_axis(axis), std::move(taps)};
  PassAxis& own = phase.axis;
  own.output = wrap32(ceil_div(axis.output - first, axis.stride));
  own.stride = 1;
  own.dilation = wrap32(axis.dilation / std::gcd(axis.dilation, axis.stride));
  own.first = wrap32(first);
  own.step = wrap32(axis.stride);
  if (phase.taps.empty()) {
    // These outputs hold the bias: one tap that reads only padding gives it.
    phase.taps = {-1};
    own.pad = -own.input;
  } else {
    own.pad = wrap32((phase.taps.front() * axis.dilation - first - axis.pad) / axis.stride);
  }
  own.taps = static_cast<int>(phase.taps.size());
  return phase;
}

std::vector<Phase> phases_of(const Axis& axis, bool transposed) {
  if (!transposed) {
    std::vector<int64_t> taps(axis.kernel);
    std::iota(taps.begin(), taps.end(), 0);
    return {{whole_axis(axis), taps}};
  }
  std::vector<std::vector<int64_t>> taps(std::min(axis.stride, axis.output));
  for (int64_t tap = axis.kernel - 1; tap >= 0; --tap) {
    const int64_t output = tap * axis.dilation - axis.pad;
    const int64_t first = floor_mod(output, axis.stride);
    if (first < std::ssize(taps)) taps[first].push_back(tap);
  }
  std::vector<Phase> phases;
  phases.reserve(taps.size());
  for (auto& own : taps)
    phases.push_back(transposed_phase(axis, std::ssize(phases), std::move(own)));
  return phases;
}

// Every output reads the same cell of padding.
Phase bias_phase(const Axis& axis) {
  Phase phase{whole_axis(axis), {-1}};
  phase.axis.taps = phase.axis.dilation = 1;
  phase.axis.stride = 0;
  phase.axis.pad = -phase.axis.input;
  return phase;
}

Pass combine(const Layer& layer, const Phase& z, const Phase& y, const Phase& x) {
  const Convolution& conv = *layer.convolution();
  const Centring centring = centring_of(layer.input());
  const View input = layer.input().view;
  const View output = layer.output.view;
  const View operand = layer.inputs.size() > 1 ? layer.inputs[1].view : View();
  const auto pitch_of = [](View view, int64_t channels) {
    return wrap32(view.pitch != 0 ? view.pitch : channels);
  };
  Pass pass{
      {conv.batch * z.axis.output * y.axis.output * x.axis.output, z.axis, y.axis, x.axis,
       std::max({z.axis.step, y.axis.step, x.axis.step}) > 1 ? 1 : 0, wrap32(conv.groups),
       wrap32(conv.group_inputs()), wrap32(conv.group_outputs()), centring.flip, centring.zero,
       pitch_of(input, conv.input_channels), pitch_of(output, conv.output_channels),
       pitch_of(operand, conv.output_channels), input.offset, output.offset, operand.offset},
      {}};
  for (int kz = 0; kz < z.axis.taps; ++kz) {
    for (int ky = 0; ky < y.axis.taps; ++ky) {
      for (int kx = 0; kx < x.axis.taps; ++kx) {
        const bool has_weights = std::min({z.taps[kz], y.taps[ky], x.taps[kx]}) >= 0;
        const int64_t index =
            (z.taps[kz] * conv.axes[1].kernel + y.taps[ky]) * conv.axes[2].kernel + x.taps[kx];
        pass.taps.push_back({kz * z.axis.dilation, ky * y.axis.dilation, kx * x.axis.dilation,
                             has_weights ? index : -1});
      }
    }
  }
  return pass;
}

}  // namespace

std::vector<Pass> passes_of(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  const bool transposed = conv.kind == ConvolutionKind::transposed;
  std::array<std::vector<Phase>, 3> phases;
  double count = 1;
  for (size_t i = 0; i < phases.size(); ++i) {
    phases[i] = phases_of(conv.axes[i], transposed);
    count *= static_cast<double>(phases[i].size());
  }
  size_t dropped = 0;
  for (size_t i = 0; count > kMostDisjointPasses && i < phases.size(); ++i)
    dropped += std::erase_if(phases[i], [](const Phase& phase) { return phase.taps.front() < 0; });

  std::vector<Pass> passes;
  if (dropped > 0) {
    const auto& [z, y, x] = conv.axes;
    passes.push_back(combine(layer, bias_phase(z), bias_phase(y), bias_phase(x)));
  }
  for (const Phase& z : phases[0]) {
    for (const Phase& y : phases[1]) {
      for (const Phase& x : phases[2]) passes.push_back(combine(layer, z, y, x));
    }
  }
  return passes;
}

const Pass& typical_pass(const std::vector<Pass>& passes) {
  return passes.front().geometry.x.stride == 0 ? passes.back() : passes.front();
}

}  // namespace convrun

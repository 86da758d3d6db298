#include "variants/common/register_tile.h"

namespace convrun {

Tuning register_tile(int64_t pixels, int64_t vectors, int64_t lanes) {
  return {{"pixels", pixels}, {"channels", vectors * lanes}, {"lanes", lanes}};
}

Program register_tile_program(const ConvolutionFrame& frame, const std::string& file,
                              const Tuning& tile) {
  Program program = frame.program(file, tile.at("lanes"));
  program.define("PIXELS", tile.at("pixels"));
  program.define("VECTORS", tile.at("channels") / tile.at("lanes"));
  return program;
}

Tensor blocked_weights(const ConvolutionFrame& frame, const Pass& pass,
                       const std::vector<int64_t>& order, int64_t block, DType dtype) {
  const Convolution& conv = *frame.layer().convolution();
  const int64_t inputs = conv.group_inputs();
  const int64_t depth = std::ssize(pass.taps) * inputs;
  Tensor packed(dtype, {std::ssize(order), depth});
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    if (order[column] < 0) continue;
    // Convolution::weight() would divide for each element, which shows in a model's start.
    const double zero_point = conv.weight_quantization[order[column]].zero_point;
    int64_t place = column / block * block * depth + column % block;
    for (const Tap& tap : pass.taps) {
      const int64_t first = (order[column] * conv.taps() + tap.index) * inputs;
      for (int64_t input = 0; tap.index >= 0 && input < inputs; ++input)
        packed.set(place + input * block, conv.weights.at(first + input) - zero_point);
      place += inputs * block;
    }
  }
  return packed;
}

Objection needs_cpu(const DeviceInfo& device) {
  if (device.type != DeviceType::cpu) return "it needs a CPU";
  return {};
}

}  // namespace convrun

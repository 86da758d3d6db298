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
  const int64_t inputs = frame.layer().convolution()->group_inputs();
  Tensor packed(dtype, {std::ssize(order), std::ssize(pass.taps), inputs});
  int64_t next = 0;
  for (int64_t first = 0; first < std::ssize(order); first += block) {
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < inputs; ++input) {
        for (int64_t i = 0; i < block; ++i)
          packed.set(next++, frame.weight(order[first + i], tap, input));
      }
    }
  }
  return packed;
}

Objection needs_cpu(const DeviceInfo& device) {
  if (device.type != DeviceType::cpu) return "it needs a CPU";
  return {};
}

}  // namespace convrun

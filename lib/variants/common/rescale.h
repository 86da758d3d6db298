#pragma once

// The host's half of kernels/common/rescale.cl.

#include <array>
#include <string>
#include <vector>

#include "common/arguments.h"
#include "numerics/fixed_point.h"
#include "ops/layer.h"

namespace convrun {

struct RescaleConstants {
  // As the kernels' Rescale.
  struct Channel {
    int32_t bias = 0, multiplier = 0, shift = 0, extra = 0;

    [[nodiscard]] std::array<int32_t, 4> rows() const { return {bias, multiplier, shift, extra}; }
  };

  std::string function;  // its name after "rescale_"; empty for floats, which have only a bias
  std::vector<Channel> channels;
  Tensor bias_uppers;  // of 64-bit sums, whose function is wide_rescale.cl's
  Bounds bounds{};
  bool shifts_left = false;
  int64_t bias_factor = 1;  // the function takes the bias times this
};

// Of a convolution without an epilogue.
RescaleConstants rescale_constants(const Layer& layer);
RescaleConstants rescale_constants(FixedPoint scale, Rounding rounding);
RescaleConstants rescale_constants(const Requantize& requantize, Rounding rounding);

// Of the nearest float32.
int32_t bits_of(double value);

}  // namespace convrun

#pragma once

// The tiles of kernels/portable/depthwise_lines.cl, and what each costs.

#include "variants/depthwise/sized_kernel.h"

namespace convrun::depthwise {

inline constexpr int64_t kTapsPerDot = 4;

// An axis as tiles see it.
struct TiledAxis : Axis {
  explicit TiledAxis(const Axis& axis) : Axis(axis), gap(axis.stride == 1 ? axis.dilation : 1) {}

  int64_t gap;  // between a tile's outputs

  // Between taps, in gaps.
  [[nodiscard]] int64_t step() const { return dilation / gap; }
  [[nodiscard]] int64_t tiles(int64_t size) const;
  // The cells under so many taps of a tile's outputs.
  [[nodiscard]] int64_t cells(int64_t size, int64_t taps) const;
};

struct LineTile {
  int64_t lanes = 1;
  int64_t rows = 1, columns = 1;  // of outputs
  int64_t band = 1, segment = 1;  // a patch's rows and columns of taps
  bool dots = false;

  [[nodiscard]] int64_t weights_for(int64_t taps) const;
  // Of the whole layer, for one vector of channels.
  [[nodiscard]] int64_t count(const Convolution& conv) const;
};

Tuning tuning_of(const LineTile& tile);
LineTile line_tile_of(const Tuning& tuning);

std::vector<Offer> line_offers(const Layer& layer, const DeviceInfo& device);

}  // namespace convrun::depthwise

#pragma once

// How a link's work is cut into tiles, and a tile among a work-group's warps.

#include <vector>

#include "variants/chain/task.h"
#include "variants/variant.h"

namespace convrun::chain {

struct Tiling {
  int64_t pixels = 1;
  int64_t channels = 4;  // a power of two
  int64_t splits = 1;
  // A warp's share of a product's tile.
  int64_t warp_pixels = 0;
  int64_t warp_channels = 0;

  [[nodiscard]] Tuning tuning() const;
  static Tiling of(const Tuning& tuning);
};

int64_t warps_of(const DeviceInfo& device);
int64_t tile_count(const Task& task, const Tiling& tiling);

// Of a product: the chunks that a warp sums, and how many of them it has in flight at once.
int64_t split_chunks(const Task& task, const Tiling& tiling);
int64_t depth_of(const Task& task, const Tiling& tiling, const DeviceInfo& device);

std::vector<Tiling> tilings_of(const Task& task, const DeviceInfo& device);

}  // namespace convrun::chain

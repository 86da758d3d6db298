// The cycles are fitted to an H100's clock, read inside the links of six networks with two dozen
// tilings each. A link is bound by latency: most of it is trips to the second-level cache.

#include "variants/chain/estimate.h"

#include <algorithm>

#include "core/integers.h"
#include "variants/common/cost.h"

namespace convrun::chain {
namespace {

constexpr double kBarrierCycles = 700;
constexpr double kNormCycles = 3300;

double product_cycles(const Task& task, const Tiling& tiling, const DeviceInfo& device) {
  const int64_t trips = ceil_div(split_chunks(task, tiling), depth_of(task, tiling, device));
  const int64_t pixels = std::min(tiling.pixels, task.conv().output_pixels());
  // Warps with other channels load the same pixels again.
  const int64_t input_loads = task.chunks() * pixels * (tiling.channels / tiling.warp_channels);
  return 1300 * real(1 + trips) + (task.is_ragged() ? 3.2 : 0.62) * real(input_loads) +
         0.37 * real(task.chunks() * tiling.channels) + 0.15 * real(pixels * tiling.channels) +
         64 * real(tiling.splits);
}

double window_cycles(const Task& task, const Tiling& tiling) {
  const int64_t lines = ceil_div(tiling.channels * 2, LINK_LINE_BYTES);
  const double for_cell =
      0.63 * real(lines) + (task.is_ragged() ? 0.19 : 0.01) * real(tiling.channels);
  return 2300 +
         real(tiling.pixels) * (for_cell * real(task.conv().taps()) + 0.5 * real(tiling.channels));
}

double mean_cycles(const Task& task, const Tiling& tiling) {
  return 4000 + real(task.conv().input_pixels()) * (0.39 + 0.055 * real(tiling.channels));
}

double tile_cycles(const Task& task, const Tiling& tiling, const DeviceInfo& device) {
  if (task.work == Work::product) return product_cycles(task, tiling, device);
  if (task.work == Work::norm) return kNormCycles;
  return task.work == Work::window ? window_cycles(task, tiling) : mean_cycles(task, tiling);
}

}  // namespace

double link_us(const Task& task, const Tiling& tiling, const DeviceInfo& device) {
  const int64_t rounds = ceil_div(tile_count(task, tiling), device.compute_units);
  // A tile's loads do not overlap its stores, so large tensors move at half a copy's rate. A mean
  // stores next to nothing.
  const double trips = task.work == Work::mean ? 1 : 2;
  int64_t bytes = task.layer.output.byte_size();
  for (const TensorInfo& input : task.layer.inputs) bytes += input.byte_size();
  return cycles_us(kBarrierCycles, device) +
         std::max(cycles_us(real(rounds) * tile_cycles(task, tiling, device), device),
                  trips * traffic_us(real(bytes), device));
}

}  // namespace convrun::chain

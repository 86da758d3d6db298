#include "variants/chain/tiling.h"

#include <algorithm>
#include <bit>
#include <set>

#include "core/integers.h"
#include "variants/common/cost.h"

namespace convrun::chain {
namespace {

constexpr int64_t kWidestTile = 128;

// Wider ones would only add padding.
std::vector<int64_t> tile_widths(const Task& task, int64_t narrowest,
                                 int64_t widest = kWidestTile) {
  std::vector<int64_t> widths{narrowest};
  while (widths.back() < std::min(task.conv().group_outputs(), widest))
    widths.push_back(2 * widths.back());
  return widths;
}

void add_product_tilings(const Task& task, Tiling tiling, int64_t warps,
                         std::vector<Tiling>& tilings) {
  const int64_t pixels = task.conv().output_pixels();
  if (tiling.warp_pixels >= 2 * std::max(pixels, kBlockPixels)) return;
  for (const int64_t channels : tile_widths(task, tiling.warp_channels)) {
    tiling.channels = channels;
    const int64_t channel_warps = channels / tiling.warp_channels;
    for (int64_t pixel_warps = 1; pixel_warps * channel_warps <= warps; ++pixel_warps) {
      tiling.pixels = pixel_warps * tiling.warp_pixels;
      std::set<int64_t> splits;
      for (const int64_t most : {warps / (pixel_warps * channel_warps), int64_t{1}})
        splits.insert(
            ceil_div(task.chunks(), even_part(task.chunks(), ceil_div(task.chunks(), most))));
      for (const int64_t count : splits) {
        tiling.splits = count;
        tilings.push_back(tiling);
      }
      if (tiling.pixels >= pixels) break;
    }
  }
}

// For each width, the fewest pixels that leave every unit as few tiles as the most would.
void add_window_tilings(const Task& task, const DeviceInfo& device, std::vector<Tiling>& tilings) {
  const Convolution& conv = task.conv();
  const int64_t warps = warps_of(device);
  for (const int64_t channels : tile_widths(task, LINK_LANES)) {
    if (task.fold == WEIGHTED_SUM && conv.taps() * channels > warps * LINK_WARP_WEIGHTS) continue;
    const int64_t most = std::min(warps * kWarpItems * LINK_LANES * LINK_ROUNDS / channels,
                                  warps * LINK_WARP_SUMS / (channels + LINK_LANES));
    const int64_t columns = conv.batch * ceil_div(conv.output_channels, channels);
    const int64_t slots = round_up(tile_count(task, {most, channels}), device.compute_units);
    tilings.push_back({ceil_div(conv.output_pixels(), slots / columns), channels});
  }
}

}  // namespace

Tuning Tiling::tuning() const {
  return {{"pixels", pixels},
          {"channels", channels},
          {"splits", splits},
          {"warp_pixels", warp_pixels},
          {"warp_channels", warp_channels}};
}

Tiling Tiling::of(const Tuning& tuning) {
  return {tuning.at("pixels"), tuning.at("channels"), tuning.at("splits"), tuning.at("warp_pixels"),
          tuning.at("warp_channels")};
}

int64_t warps_of(const DeviceInfo& device) {
  constexpr int64_t kWanted = 16;
  return std::min(device.max_work_group / kWarpItems, kWanted);
}

int64_t tile_count(const Task& task, const Tiling& tiling) {
  const Convolution& conv = task.conv();
  return conv.batch * ceil_div(conv.output_pixels(), tiling.pixels) * conv.groups *
         ceil_div(conv.group_outputs(), tiling.channels);
}

int64_t split_chunks(const Task& task, const Tiling& tiling) {
  return ceil_div(task.chunks(), tiling.splits);
}

int64_t depth_of(const Task& task, const Tiling& tiling, const DeviceInfo& device) {
  constexpr int64_t kUnitRegisters = 65536;
  constexpr int64_t kOtherRegisters = 52;
  const int64_t free = std::min<int64_t>(kUnitRegisters / (warps_of(device) * kWarpItems), 255) -
                       kOtherRegisters - tiling.warp_pixels * tiling.warp_channels / kWarpItems;
  const int64_t load = task.is_ragged() ? 9 : 5;  // with its place
  const int64_t for_prologue = task.prologue == NO_PROLOGUE     ? 0
                               : task.prologue == PROLOGUE_GATE ? load
                                                                : 9;
  const int64_t for_chunk =
      tiling.warp_channels / 2 + tiling.warp_pixels / kBlockPixels * load + for_prologue;
  return even_part(split_chunks(task, tiling),
                   std::clamp<int64_t>(free / for_chunk, 1, LINK_MOST_DEPTH));
}

std::vector<Tiling> tilings_of(const Task& task, const DeviceInfo& device) {
  const int64_t warps = warps_of(device);
  std::vector<Tiling> tilings;
  if (warps < 2) return tilings;
  if (task.work == Work::window) add_window_tilings(task, device, tilings);
  if (task.work == Work::product) {
    for (const auto& [pixels, channels] : {std::pair{8, 16}, {16, 16}, {32, 16}, {16, 32}})
      add_product_tilings(task, {0, 0, 0, pixels, channels}, warps, tilings);
  }
  if (task.work == Work::norm) {
    const auto channels =
        static_cast<int64_t>(std::bit_ceil<uint64_t>(task.conv().output_channels));
    const int64_t pixels = std::min(warps * kWarpItems * LINK_LANES / channels,
                                    warps * LINK_WARP_SUMS / (channels + LINK_LANES));
    if (pixels > 0) tilings.push_back({pixels, channels});
  }
  if (task.work == Work::mean) {
    const int64_t items = warps * kWarpItems;
    // The work-items must make whole rows of vectors.
    const int64_t widest = std::max(items & -items, kWidestTile);
    for (const int64_t channels : tile_widths(task, LINK_LANES, widest)) {
      const int64_t vectors = channels / LINK_LANES;
      const int64_t busy_items = std::min(task.conv().input_pixels() * vectors, items);
      tilings.push_back({1, channels, ceil_div(busy_items, std::max(vectors, kWarpItems))});
    }
  }
  constexpr int64_t kMostTiles = 1 << 15;  // for the kernel's divisions
  std::erase_if(tilings,
                [&](const Tiling& tiling) { return tile_count(task, tiling) > kMostTiles; });
  return tilings;
}

}  // namespace convrun::chain

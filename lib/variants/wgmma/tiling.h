#pragma once

// How kernels/nvidia/wgmma cuts a problem into tiles, and what it then keeps in local memory.
//
// A cell is one chunk of one input pixel's channels. A patch is a box of cells, row after row.
// wgmma's columns are cells in groups of 8, the groups a fixed distance apart, so a tile is one of:
//   - a strip 8 wide, whose groups are the patch's rows;
//   - whole rows, whose columns run on through the patch and over the cells between its rows;
//   - part of a single row.
// Columns between rows, or between planes, are computed and dropped. Under a dilated kernel, the
// rows of a tile and of its patch may lie a gap apart, so that the kernel's rows still share them.

#include <optional>
#include <vector>

#include "variants/wgmma/problem.h"

namespace convrun::wgmma {

inline constexpr int64_t kColumnGroup = 8;
inline constexpr int64_t kMostColumns = 256;
inline constexpr int64_t kMostConsumers = 4;  // warpgroups that multiply

// The tunable choices.
struct BoxTile {
  int64_t width = kColumnGroup, rows = 1, planes = 1;  // of outputs
  int64_t blocks = 1, teams = 1;
  int64_t cell_bytes = 128;
  bool shares_patches = true;  // among taps; otherwise each tap loads its own
  int64_t patch_chunks = 1;    // see Problem::stacks_chunks
  int64_t row_gap = 1;         // or the dilation; taps above each other then always share a patch

  [[nodiscard]] bool shares_rows() const { return shares_patches || row_gap > 1; }
  [[nodiscard]] int64_t consumers() const { return blocks * teams; }
};

struct PatchTap {
  int z, y, x;   // its place in the pass's kernel
  int64_t cell;  // where it starts in its patch
  bool ends_patch;
  int64_t chunk = 0;  // among its patch's
};

// For every feed but boxes. kernels/nvidia/wgmma/feed_gathered.cl explains the terms.
struct Gathering {
  int64_t items = 0;
  int64_t load_bytes = 0;
  int64_t unit_loads = 0, unit_pieces = 0;
  int64_t units = 0;  // of a patch
  int64_t at_once = 0, batches = 0, ahead = 0;
};

// Work-item 32 w + 4 l + q has the rows of a block's channels `warp` w + `lane` l, and `lower`
// more.
struct ChannelSteps {
  int64_t warp, lane, lower;
};

struct Tiling {
  BoxTile shape;
  Store store = Store::boxes;
  ChannelSteps channel_steps{};
  int64_t columns = 0;
  int64_t column_group_cells = kColumnGroup;
  int64_t column_pitch = 0;  // columns from one output row to the next
  int64_t column_rows = 0;   // rows of columns from one output plane to the next
  int64_t patch_pitch = 0, patch_rows = 0, patch_planes = 0;
  bool shares_padding = false;  // a row's or plane's last padding is the next one's first

  // A round is one patch's chunks of channels under one depth tap, for one plane of weights.
  int64_t channel_rounds = 1, depth_rounds = 1, rounds = 1;
  int64_t k_steps = 1;                // in a cell
  std::vector<PatchTap> taps;         // of a round
  std::vector<int> phase_x, phase_y;  // each patch's offset in the input

  int64_t tiles_x = 1, tiles_y = 1, tiles_z = 1, group_tiles = 1, channel_tiles = 1, tiles = 1;
  int64_t work_groups = 1;

  int64_t patch_bytes = 0, tap_bytes = 0, staging_bytes = 0;
  int64_t step_taps = 1;  // in a stage of weights
  int64_t patch_stages = 0, weight_stages = 0;
  bool resident_weights = false;
  Gathering gathering;

  [[nodiscard]] int64_t box_cells() const { return patch_pitch * patch_rows * patch_planes; }
  [[nodiscard]] int64_t patch_boxes() const { return shape.row_gap > 1 ? patch_rows : 1; }
  [[nodiscard]] int64_t tile_taps() const { return rounds * std::ssize(taps); }
  [[nodiscard]] int64_t tile_patches() const { return rounds * std::ssize(phase_x); }
  // The most tiles that a work-group has.
  [[nodiscard]] int64_t turns() const { return (tiles - 1) / work_groups + 1; }
};

// Nothing where the shape does not fit the problem, the registers or local memory.
std::optional<Tiling> tile(const Problem& problem, const BoxTile& shape, int64_t compute_units);

}  // namespace convrun::wgmma

#pragma once

// How kernels/nvidia/wgmma cuts a pass into tiles, and what it then keeps in local memory.
//
// A cell is one chunk of one input pixel's channels. A patch is a box of cells, row after row.
// wgmma's columns are cells in groups of 8, the groups a fixed distance apart, so a tile is one of:
//   - a strip 8 wide, whose groups are the patch's rows;
//   - whole rows, whose columns run on through the patch and over the cells between its rows;
//   - part of a single row.
// Columns between rows, or between planes, are computed and dropped.

#include <optional>
#include <vector>

#include "variants/common/passes.h"

namespace convrun::wgmma {

enum class Form {
  plain,
  thin_input,  // a cell is the run of inputs under one row of the kernel
  thin_output  // a row of the kernel is folded into wgmma's 64 rows
};

// A pass with its axes arranged for tiling: a pointwise one is a single row, and the images of a
// 2-D one are its planes.
struct Problem {
  Form form = Form::plain;
  Geometry geometry{};
  int64_t images = 1;
  int64_t input_bytes = 2;  // of an element
  int64_t output_bytes = 2;
  int64_t weight_planes = 1;
  // Passes that differ only in where their outputs go share a launch, as if they were more
  // channels.
  int64_t passes = 1;

  [[nodiscard]] int64_t pixel_bytes() const { return geometry.group_inputs * input_bytes; }
  [[nodiscard]] int64_t run_bytes() const { return geometry.x.taps * pixel_bytes(); }
  // Whether one box can hold several chunks of channels, along the y that a single row leaves free.
  // The copy engine takes about 0.1 us for a box, however small.
  [[nodiscard]] bool stacks_chunks() const;
  // Whether the copy engine can store its outputs.
  [[nodiscard]] bool stores_boxes() const {
    return form != Form::thin_output && geometry.group_outputs * output_bytes % 16 == 0 &&
           (geometry.groups == 1 || geometry.group_outputs % 64 == 0);
  }
};

// One for each launch. They take the passes in order.
std::vector<Problem> problems_of(Form form, const Layer& layer, const std::vector<Pass>& passes,
                                 int64_t weight_planes);

// The tunable choices.
struct BoxTile {
  int64_t width = 8, rows = 1, planes = 1;  // of outputs
  int64_t blocks = 1, teams = 1;
  int64_t cell_bytes = 128;
  bool shares_patches = true;  // among taps; otherwise each tap loads its own
  int64_t patch_chunks = 1;    // see Problem::stacks_chunks
};

struct PatchTap {
  int z, y, x;   // its place in the pass's kernel
  int64_t cell;  // where it starts in its patch
  bool ends_patch;
  int64_t chunk = 0;  // among its patch's
};

struct Tiling {
  BoxTile shape;
  int64_t columns = 0;
  int64_t column_group_cells = 8;
  int64_t column_pitch = 0;  // columns from one output row to the next
  int64_t column_rows = 0;   // rows of columns from one output plane to the next
  int64_t patch_pitch = 0;
  int64_t patch_rows = 0;
  bool shares_padding = false;  // a row's or plane's last padding is the next one's first

  // A round is one patch's chunks of channels under one depth tap, for one plane of weights.
  int64_t channel_rounds = 1, rounds = 1;
  int64_t k_steps = 1;                // of 32 bytes, in a cell
  std::vector<PatchTap> taps;         // of a round
  std::vector<int> phase_x, phase_y;  // each patch's offset in the input

  int64_t tiles_x = 1, tiles_y = 1, tiles_z = 1, group_tiles = 1, channel_tiles = 1, tiles = 1;
  int64_t work_groups = 1;

  int64_t box_bytes = 0;  // loaded for a patch
  int64_t patch_bytes = 0, staging_bytes = 0;
  int64_t step_taps = 1;  // in a stage of weights
  int64_t patch_stages = 0, weight_stages = 0;
  bool resident_weights = false;

  [[nodiscard]] int64_t tap_bytes() const { return shape.blocks * 64 * shape.cell_bytes; }
  [[nodiscard]] int64_t tile_taps() const { return rounds * std::ssize(taps); }
  [[nodiscard]] int64_t tile_patches() const { return rounds * std::ssize(phase_x); }
};

// Nothing where the shape does not fit the pass, the registers or local memory.
std::optional<Tiling> tile(const Problem& problem, const BoxTile& shape, int64_t compute_units);

// Whether some output reads a cell outside the input.
bool reads_padding(const Geometry& geometry);

}  // namespace convrun::wgmma

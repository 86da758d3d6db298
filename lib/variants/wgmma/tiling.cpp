#include "variants/wgmma/tiling.h"

#include <algorithm>
#include <map>

#include "core/integers.h"
#include "variants/wgmma/resources.h"

namespace convrun::wgmma {
namespace {

constexpr int64_t kMostTaps = 128;                     // of a round, which is unrolled
constexpr int64_t kColumnMultiple = 2 * kColumnGroup;  // wgmma on bytes takes no other

// Cells that a patch has beyond its tile's outputs.
int64_t reach_of(const PassAxis& axis, bool shares_patches) {
  return shares_patches ? int64_t{axis.taps - 1} * axis.dilation / axis.stride : 0;
}

// A patch's extent along an axis. Where it spans the whole axis, it may leave out the last padding.
int64_t patch_extent(const PassAxis& axis, int64_t outputs, int64_t reach, bool may_share) {
  const auto shared =
      std::max<int64_t>({axis.input + axis.pad, outputs, outputs + reach - axis.pad});
  return may_share && axis.stride == 1 && axis.pad > 0 ? std::min(outputs + reach, shared)
                                                       : outputs + reach;
}

void list_taps(const Problem& problem, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  // Of a tap along an axis: its patch's offset, and its own within that.
  const auto place = [](int offset, const PassAxis& axis, bool shared) {
    return shared ? std::pair{offset % axis.stride, offset / axis.stride} : std::pair{offset, 0};
  };
  std::map<std::pair<int, int>, std::vector<PatchTap>> phases;
  for (int ky = 0; ky < g.y.taps; ++ky) {
    for (int kx = 0; kx < (problem.form == Form::thin_output ? 1 : g.x.taps); ++kx) {
      const auto [phase_y, y] = place(ky * g.y.dilation, g.y, tiling.shape.shares_rows());
      const auto [phase_x, x] = place(kx * g.x.dilation, g.x, tiling.shape.shares_patches);
      const int64_t cell = y / tiling.shape.row_gap * tiling.patch_pitch + x;
      phases[{phase_y, phase_x}].push_back({0, ky, kx, cell, false});
    }
  }
  for (int64_t chunk = 1; chunk < tiling.shape.patch_chunks; ++chunk) {
    phases.begin()->second.push_back({0, 0, 0, chunk * tiling.box_cells(), false, chunk});
  }
  for (const auto& [offset, taps] : phases) {
    tiling.phase_y.push_back(offset.first);
    tiling.phase_x.push_back(offset.second);
    tiling.taps.insert(tiling.taps.end(), taps.begin(), taps.end());
    tiling.taps.back().ends_patch = true;
  }
}

bool fits_copy_engine(const Geometry& g, const Tiling& tiling) {
  constexpr int64_t kLongestBoxSide = 256;
  constexpr int64_t kMostFilledCells =
      2048;  // 64 work-items fill padding, from a word of bits each
  return std::max({tiling.patch_pitch * g.x.stride, tiling.patch_rows * g.y.stride,
                   tiling.patch_planes * g.z.stride}) <= kLongestBoxSide &&
         tiling.box_cells() <= kMostFilledCells;
}

bool suits_row_gap(const PassAxis& y, const BoxTile& shape) {
  return shape.row_gap == 1 || (shape.row_gap == y.dilation && shape.rows > 1);
}

// A patch's pitch, where its rows are whole boxes.
int64_t pitch_of_boxes(const Problem& problem, const BoxTile& shape, int64_t cells) {
  if (problem.feed == Feed::plane_boxes) return round_up(shape.width, kPlaneBoxPixels);
  if (shape.row_gap == 1) return cells;
  // Each row is a box, of the patch and of the staged results, and must start on a line.
  constexpr int64_t kLineBytes = 128;
  return round_up(cells, kLineBytes / std::min(shape.cell_bytes, kBlockRows));
}

bool shape_cells(const Problem& problem, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  const BoxTile& shape = tiling.shape;
  const bool folds = problem.form == Form::thin_output;
  const int64_t reach_x = reach_of(g.x, shape.shares_patches);
  const int64_t reach_y = reach_of(g.y, shape.shares_rows()) / shape.row_gap;
  const bool whole_rows = shape.width >= g.x.output;
  const bool one_row = shape.rows * shape.planes == 1;
  const bool is_strip = shape.width == kColumnGroup && !whole_rows && !folds;
  // Dropped columns must lie outside the output.
  if (!folds && !is_strip && !whole_rows && !one_row && reach_x > 0) return false;
  if (shape.planes > 1 && (folds || (shape.rows < g.y.output && reach_y > 0))) return false;
  if (folds && !shape.shares_patches) return false;
  if (problem.feed == Feed::plane_boxes && (!one_row || is_strip)) return false;
  if (!suits_row_gap(g.y, shape)) return false;

  tiling.patch_pitch =
      patch_extent(g.x, shape.width, reach_x, whole_rows && !folds && shape.shares_patches);
  tiling.patch_pitch = pitch_of_boxes(problem, shape, tiling.patch_pitch);
  tiling.patch_rows =
      patch_extent(g.y, shape.rows, reach_y, shape.planes > 1 && shape.shares_patches);
  tiling.patch_planes = shape.planes;
  tiling.shares_padding =
      tiling.patch_pitch < shape.width + reach_x || tiling.patch_rows < shape.rows + reach_y;
  tiling.column_pitch = is_strip || (one_row && !folds) ? shape.width : tiling.patch_pitch;
  tiling.column_rows = shape.planes > 1 ? tiling.patch_rows : shape.rows;
  tiling.column_group_cells = is_strip ? tiling.patch_pitch : kColumnGroup;
  const int64_t last_row = (shape.planes - 1) * tiling.patch_rows + shape.rows - 1;
  tiling.columns = round_up(last_row * tiling.column_pitch + shape.width + (folds ? reach_x : 0),
                            kColumnMultiple);

  const int64_t chunks = ceil_div(problem.needed_bytes(), shape.cell_bytes);
  if (chunks % shape.patch_chunks != 0 || (shape.patch_chunks > 1 && !problem.stacks_chunks()))
    return false;
  tiling.channel_rounds = chunks / shape.patch_chunks;
  tiling.depth_rounds = g.z.taps;
  if (int64_t{g.y.taps} * (folds ? 1 : g.x.taps) > kMostTaps) return false;
  if (problem.feed == Feed::boxes && !fits_copy_engine(g, tiling)) return false;
  list_taps(problem, tiling);
  return true;
}

bool shape_runs(const Problem& problem, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  const BoxTile& shape = tiling.shape;
  const bool is_strip = shape.width == kColumnGroup;
  if (shape.planes > 1 || (!is_strip && shape.rows > 1 && g.y.stride > 1) ||
      problem.needed_bytes() > shape.cell_bytes || int64_t{g.z.taps} * g.y.taps > kMostTaps) {
    return false;
  }
  tiling.patch_pitch = tiling.column_pitch = shape.width;
  tiling.patch_rows = span_of(g.y, shape.rows);
  tiling.patch_planes = g.z.taps;
  tiling.column_rows = shape.rows;
  tiling.column_group_cells = kColumnGroup * (is_strip ? g.y.stride : 1);
  tiling.columns = round_up(shape.width * shape.rows, kColumnMultiple);
  tiling.phase_x = tiling.phase_y = {0};
  for (int kz = 0; kz < g.z.taps; ++kz) {
    for (int ky = 0; ky < g.y.taps; ++ky) {
      tiling.taps.push_back(
          {kz, ky, 0, (kz * tiling.patch_rows + int64_t{ky} * g.y.dilation) * shape.width, false});
    }
  }
  tiling.taps.back().ends_patch = true;
  return true;
}

void count_tiles(const Problem& problem, int64_t compute_units, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  const BoxTile& shape = tiling.shape;
  tiling.k_steps = ceil_div(std::min(problem.needed_bytes(), shape.cell_bytes), kStepBytes);
  tiling.rounds = problem.weight_planes * tiling.depth_rounds * tiling.channel_rounds;
  tiling.tiles_x = ceil_div(g.x.output, shape.width);
  tiling.tiles_y = std::min<int64_t>(shape.row_gap, g.y.output) *
                   ceil_div(g.y.output, shape.rows * shape.row_gap);
  tiling.tiles_z = ceil_div(g.z.output, shape.planes);
  tiling.group_tiles = ceil_div(g.group_outputs, kBlockRows * shape.blocks);
  tiling.channel_tiles = problem.passes() * g.groups * tiling.group_tiles;
  tiling.tiles =
      tiling.channel_tiles * tiling.tiles_x * tiling.tiles_y * tiling.tiles_z * problem.images;
  tiling.work_groups = std::min(tiling.tiles, compute_units);
}

void choose_store(const Problem& problem, Tiling& tiling) {
  const int64_t element = problem.output.element_bytes;
  const int64_t run = tiling.shape.width * problem.geometry.group_outputs * element;
  const bool is_dense = problem.store == Store::pixels && problem.has_dense_output() &&
                        tiling.group_tiles == 1 && run % kPieceBytes == 0;
  tiling.store = is_dense ? Store::dense : problem.store;
  constexpr ChannelSteps kAsRows{16, 1, 8};
  constexpr ChannelSteps kNeighbours{16, 2, 1};
  // A warp's four pixels may start in nearly the same bank of local memory.
  constexpr ChannelSteps kSpreadNeighbours{2, 8, 1};
  const bool pairs =
      tiling.store == Store::direct || (element == 1 && tiling.store != Store::folded);
  tiling.channel_steps = is_dense ? kSpreadNeighbours : pairs ? kNeighbours : kAsRows;
}

}  // namespace

std::optional<Tiling> tile(const Problem& problem, const BoxTile& shape, int64_t compute_units) {
  const int64_t most_columns = columns_in_registers(problem, shape);
  if (shape.width * shape.rows * shape.planes > most_columns) return std::nullopt;
  Tiling tiling;
  tiling.shape = shape;
  const auto shape_patches = problem.form == Form::thin_input ? shape_runs : shape_cells;
  if (!shape_patches(problem, tiling) || tiling.columns > most_columns) return std::nullopt;
  count_tiles(problem, compute_units, tiling);
  choose_store(problem, tiling);
  if (!share_local_memory(problem, tiling)) return std::nullopt;
  if (problem.gathers() && !plan_gathering(problem, tiling)) return std::nullopt;
  return tiling;
}

}  // namespace convrun::wgmma

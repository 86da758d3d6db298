#include "variants/wgmma/tiling.h"

#include <algorithm>
#include <map>

#include "core/integers.h"
#include "variants/common/convolution_frame.h"

namespace convrun::wgmma {
namespace {

constexpr int64_t kLocalBytes = int64_t{225} * 1024;  // the barriers take a little more
constexpr int64_t kLongestBoxSide = 256;
constexpr int64_t kMostTaps = 128;  // of a round, which is unrolled

PassAxis plain_axis(int64_t size) {
  const int32_t cells = wrap32(size);
  return {cells, cells, 1, 1, 1, 0, 0, 1, cells};
}

bool is_pointwise(const PassAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.pad == 0 && axis.input == axis.output &&
         axis.step == 1;
}

// Cells that a patch has beyond its tile's outputs.
int64_t reach_of(const PassAxis& axis, const BoxTile& shape) {
  return shape.shares_patches ? int64_t{axis.taps - 1} * axis.dilation / axis.stride : 0;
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
  const bool shared = tiling.shape.shares_patches;
  std::map<std::pair<int, int>, std::vector<PatchTap>> phases;
  for (int ky = 0; ky < g.y.taps; ++ky) {
    for (int kx = 0; kx < (problem.form == Form::thin_output ? 1 : g.x.taps); ++kx) {
      const int y = ky * g.y.dilation;
      const int x = kx * g.x.dilation;
      const int64_t cell = shared ? y / g.y.stride * tiling.patch_pitch + x / g.x.stride : 0;
      phases[shared ? std::pair{y % g.y.stride, x % g.x.stride} : std::pair{y, x}].push_back(
          {0, ky, kx, cell, false});
    }
  }
  for (int64_t chunk = 1; chunk < tiling.shape.patch_chunks; ++chunk) {
    phases.begin()->second.push_back({0, 0, 0, chunk * tiling.patch_pitch, false, chunk});
  }
  for (const auto& [offset, taps] : phases) {
    tiling.phase_y.push_back(offset.first);
    tiling.phase_x.push_back(offset.second);
    tiling.taps.insert(tiling.taps.end(), taps.begin(), taps.end());
    tiling.taps.back().ends_patch = true;
  }
}

bool shape_boxes(const Problem& problem, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  const BoxTile& shape = tiling.shape;
  const bool folds = problem.form == Form::thin_output;
  const int64_t reach_x = reach_of(g.x, shape);
  const int64_t reach_y = reach_of(g.y, shape);
  const bool whole_rows = shape.width >= g.x.output;
  const bool one_row = shape.rows * shape.planes == 1;
  const bool is_strip = shape.width == 8 && !whole_rows && !folds;
  // Dropped columns must lie outside the output.
  if (!folds && !is_strip && !whole_rows && !one_row && reach_x > 0) return false;
  if (shape.planes > 1 && (folds || (shape.rows < g.y.output && reach_y > 0))) return false;
  if (folds && !shape.shares_patches) return false;

  tiling.patch_pitch =
      patch_extent(g.x, shape.width, reach_x, whole_rows && !folds && shape.shares_patches);
  tiling.patch_rows =
      patch_extent(g.y, shape.rows, reach_y, shape.planes > 1 && shape.shares_patches);
  tiling.shares_padding =
      tiling.patch_pitch < shape.width + reach_x || tiling.patch_rows < shape.rows + reach_y;
  tiling.column_pitch = is_strip || (one_row && !folds) ? shape.width : tiling.patch_pitch;
  tiling.column_group_cells = is_strip ? tiling.patch_pitch : 8;
  const int64_t last_row = (shape.planes - 1) * tiling.patch_rows + shape.rows - 1;
  tiling.columns =
      round_up(last_row * tiling.column_pitch + shape.width + (folds ? reach_x : 0), 16);

  const int64_t box_cells = tiling.patch_pitch * tiling.patch_rows * shape.planes;
  const int64_t chunks = ceil_div(problem.pixel_bytes(), shape.cell_bytes);
  if (chunks % shape.patch_chunks != 0 || (shape.patch_chunks > 1 && !problem.stacks_chunks()))
    return false;
  tiling.column_rows = shape.planes > 1 ? tiling.patch_rows : shape.rows;
  tiling.box_bytes = shape.patch_chunks * box_cells * shape.cell_bytes;
  tiling.channel_rounds = chunks / shape.patch_chunks;
  tiling.k_steps = ceil_div(std::min(problem.pixel_bytes(), shape.cell_bytes), 32);
  tiling.rounds = problem.weight_planes * g.z.taps * tiling.channel_rounds;
  if (int64_t{g.y.taps} * (folds ? 1 : g.x.taps) > kMostTaps) return false;
  list_taps(problem, tiling);
  constexpr int64_t kMostFilledCells =
      int64_t{32} * 64;  // a bit for each, in each of 64 work-items
  return std::max({tiling.patch_pitch * g.x.stride, tiling.patch_rows * g.y.stride,
                   shape.planes * g.z.stride}) <= kLongestBoxSide &&
         box_cells <= kMostFilledCells;
}

bool shape_runs(const Problem& problem, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  const BoxTile& shape = tiling.shape;
  if (shape.planes > 1 || (shape.width != 8 && shape.rows > 1 && g.y.stride > 1) ||
      problem.run_bytes() > shape.cell_bytes || int64_t{g.z.taps} * g.y.taps > kMostTaps) {
    return false;
  }
  tiling.patch_pitch = tiling.column_pitch = shape.width;
  tiling.patch_rows = span_of(g.y, shape.rows);
  tiling.column_rows = shape.rows;
  tiling.column_group_cells = shape.width == 8 ? 8 * g.y.stride : 8;
  tiling.columns = round_up(shape.width * shape.rows, 16);
  tiling.box_bytes = shape.width * tiling.patch_rows * g.z.taps * shape.cell_bytes;
  tiling.k_steps = ceil_div(problem.run_bytes(), 32);
  tiling.rounds = problem.weight_planes;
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
  tiling.tiles_x = ceil_div(g.x.output, shape.width);
  tiling.tiles_y = ceil_div(g.y.output, shape.rows);
  tiling.tiles_z = ceil_div(g.z.output, shape.planes);
  tiling.group_tiles = ceil_div(g.group_outputs, 64 * shape.blocks);
  tiling.channel_tiles = problem.passes * g.groups * tiling.group_tiles;
  tiling.tiles =
      tiling.channel_tiles * tiling.tiles_x * tiling.tiles_y * tiling.tiles_z * problem.images;
  tiling.work_groups = std::min(tiling.tiles, compute_units);
}

void size_buffers(const Problem& problem, Tiling& tiling) {
  const Geometry& g = problem.geometry;
  int64_t last_start = 0;
  for (const PatchTap& tap : tiling.taps) last_start = std::max(last_start, tap.cell);
  const int64_t cells_read = last_start + (tiling.columns / 8 - 1) * tiling.column_group_cells + 8;
  tiling.patch_bytes =
      round_up(std::max(tiling.box_bytes, cells_read * tiling.shape.cell_bytes), 1024);
  tiling.staging_bytes =
      round_up(problem.form == Form::thin_output
                   ? int64_t{g.x.taps} * g.group_outputs * (tiling.columns + 8) * 4
                   : tiling.columns * 64 * problem.output_bytes,
               1024);
  // Longer steps wait on fewer barriers.
  constexpr int64_t kLongestStepBytes = int64_t{32} * 1024;
  const int64_t taps = std::ssize(tiling.taps);
  tiling.step_taps = std::clamp<int64_t>(kLongestStepBytes / tiling.tap_bytes(), 1, taps);
  while (taps % tiling.step_taps != 0) --tiling.step_taps;
}

// A work-group can keep its weights if all its tiles have the same channels.
bool keep_weights(int64_t room, Tiling& tiling) {
  constexpr int64_t kMostStages = 64;
  const int64_t steps = tiling.tile_taps() / tiling.step_taps;
  const int64_t groups = tiling.work_groups / tiling.channel_tiles * tiling.channel_tiles;
  const int64_t patches = ceil_div(tiling.tiles, tiling.work_groups) * tiling.tile_patches();
  const int64_t stages =
      std::min({(room - tiling.tile_taps() * tiling.tap_bytes()) / tiling.patch_bytes, patches,
                int64_t{16}});
  const int64_t enough =
      std::min<int64_t>(patches, std::ssize(tiling.taps) > std::ssize(tiling.phase_x) ? 2 : 3);
  if (steps > kMostStages || groups == 0 || stages < enough ||
      ceil_div(tiling.tiles, groups) > ceil_div(tiling.tiles, tiling.work_groups) * 21 / 20) {
    return false;
  }
  tiling.resident_weights = true;
  tiling.work_groups = groups;
  tiling.weight_stages = steps;
  tiling.patch_stages = stages;
  return true;
}

// Each further stage goes to the ring that looks fewer taps ahead.
bool share_rings(int64_t room, Tiling& tiling) {
  constexpr int64_t kMostStages = 16;
  const int64_t step_bytes = tiling.step_taps * tiling.tap_bytes();
  tiling.patch_stages = tiling.weight_stages = 2;
  room -= 2 * (tiling.patch_bytes + step_bytes);
  if (room < 0) return false;
  while (true) {
    const bool patch_fits = room >= tiling.patch_bytes && tiling.patch_stages < kMostStages;
    const bool step_fits = room >= step_bytes && tiling.weight_stages < kMostStages;
    if (!patch_fits && !step_fits) return true;
    const bool patches_lag = (tiling.patch_stages - 1) * tiling.tile_taps() <
                             (tiling.weight_stages - 1) * tiling.step_taps * tiling.tile_patches();
    const bool takes_patch = patch_fits && (patches_lag || !step_fits);
    ++(takes_patch ? tiling.patch_stages : tiling.weight_stages);
    room -= takes_patch ? tiling.patch_bytes : step_bytes;
  }
}

Problem problem_of(Form form, const Layer& layer, const Pass& pass, int64_t weight_planes) {
  Problem problem{form,
                  pass.geometry,
                  layer.convolution()->batch,
                  size_of(layer.input().dtype),
                  size_of(stored_dtype(layer)),
                  weight_planes};
  Geometry& g = problem.geometry;
  if (!is_pointwise(g.z)) return problem;
  if (is_pointwise(g.y) && is_pointwise(g.x)) {
    g.x = plain_axis(g.pixels);
    g.y = g.z = plain_axis(1);
  } else {
    g.z = plain_axis(problem.images * g.z.input);
  }
  problem.images = 1;
  return problem;
}

bool reads_alike(const PassAxis& a, const PassAxis& b) {
  return a.output == b.output && a.taps == b.taps && a.pad == b.pad;
}

}  // namespace

bool Problem::stacks_chunks() const {
  return form != Form::thin_input && is_pointwise(geometry.y) && geometry.y.input == 1 &&
         geometry.x.taps == 1 && !reads_padding(geometry) && pixel_bytes() % 128 == 0 &&
         geometry.z.output == 1;
}

std::vector<Problem> problems_of(Form form, const Layer& layer, const std::vector<Pass>& passes,
                                 int64_t weight_planes) {
  std::vector<Problem> problems;
  for (const Pass& pass : passes) {
    const Problem problem = problem_of(form, layer, pass, weight_planes);
    const Geometry& g = problem.geometry;
    const Geometry& last = problems.empty() ? g : problems.back().geometry;
    if (!problems.empty() && problem.stores_boxes() && g.groups == 1 && reads_alike(g.z, last.z) &&
        reads_alike(g.y, last.y) && reads_alike(g.x, last.x)) {
      ++problems.back().passes;
    } else {
      problems.push_back(problem);
    }
  }
  return problems;
}

std::optional<Tiling> tile(const Problem& problem, const BoxTile& shape, int64_t compute_units) {
  Tiling tiling;
  tiling.shape = shape;
  if (!(problem.form == Form::thin_input ? shape_runs : shape_boxes)(problem, tiling))
    return std::nullopt;
  // A work-item has 168, 128 or 96 registers, and needs about 40 beside its sums.
  const int64_t consumers = shape.blocks * shape.teams;
  if (consumers > 4 || tiling.columns > (consumers <= 2 ? 256 : consumers == 3 ? 176 : 112))
    return std::nullopt;
  count_tiles(problem, compute_units, tiling);
  size_buffers(problem, tiling);
  const int64_t room = kLocalBytes - consumers * tiling.staging_bytes;
  if (keep_weights(room, tiling)) return tiling;
  if (problem.form == Form::thin_input || !share_rings(room, tiling)) return std::nullopt;
  return tiling;
}

bool reads_padding(const Geometry& geometry) {
  const auto axes = {geometry.z, geometry.y, geometry.x};
  return std::any_of(axes.begin(), axes.end(), [](const PassAxis& axis) {
    return axis.pad > 0 || span_of(axis, axis.output) - axis.pad > axis.input;
  });
}

}  // namespace convrun::wgmma

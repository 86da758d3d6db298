#include "variants/wgmma/resources.h"

#include <algorithm>
#include <numeric>

#include "core/integers.h"
#include "variants/common/cost.h"

namespace convrun::wgmma {
namespace {

constexpr int64_t kKiB = 1024;
constexpr int64_t kLocalBytes = 225 * kKiB;  // of 227; the barriers take the rest
constexpr int64_t kSwizzlePeriod = kKiB;     // every buffer starts on one
constexpr int64_t kMostRingStages = 16;

// Of each work-item. The multiprocessor deals them out in eights.
int64_t registers_of(const BoxTile& shape) {
  constexpr int64_t kRegisters = 65536;
  const int64_t warpgroups = std::max<int64_t>(shape.consumers(), 2) + 1;
  return kRegisters / (kWarpgroup * warpgroups) / 8 * 8;
}

// Each step of a float32 run cuts its sums short by about 2.7e-8, where the rounding errors of n
// plain multiply-adds come to about 1.45e-8 * sqrt(n). This keeps the first below the second, also
// where the plain kernel cuts a long sum into several.
int64_t most_run_steps(const Problem& problem) {
  constexpr int64_t kTermsForLongRuns = 80;
  return problem.terms < kTermsForLongRuns ? 2 : 4;
}

int64_t staging_bytes_of(const Problem& problem, const Tiling& tiling) {
  const Geometry& g = problem.geometry;
  if (problem.store == Store::direct) return 0;
  if (problem.store == Store::folded) {
    return int64_t{g.x.taps} * g.group_outputs * (tiling.columns + kColumnGroup) * 4;
  }
  // A box includes the dropped columns after its last output.
  const int64_t box = tiling.column_pitch * tiling.column_rows * tiling.shape.planes;
  const int64_t pixels = std::max(tiling.columns, problem.loads_operand_boxes() ? box : 0);
  const int64_t copies = tiling.store == Store::dense && tiling.shape.teams == 1 ? 2 : 1;
  return copies * pixels * kBlockRows * problem.output.element_bytes;
}

bool ends_patch_within_step(const Tiling& tiling) {
  for (int64_t tap = 0; tap < std::ssize(tiling.taps); ++tap) {
    if (tiling.taps[tap].ends_patch && (tap + 1) % tiling.step_taps != 0) return true;
  }
  return false;
}

void size_buffers(const Problem& problem, Tiling& tiling) {
  const BoxTile& shape = tiling.shape;
  int64_t last_start = 0;
  for (const PatchTap& tap : tiling.taps) last_start = std::max(last_start, tap.cell);
  const int64_t cells_read =
      last_start + (tiling.columns / kColumnGroup - 1) * tiling.column_group_cells + kColumnGroup;
  const int64_t cells = std::max(shape.patch_chunks * tiling.box_cells(), cells_read);
  tiling.patch_bytes = problem.parts() * round_up(cells * shape.cell_bytes, kSwizzlePeriod);
  tiling.tap_bytes = problem.parts() * shape.blocks * kBlockRows * shape.cell_bytes;
  tiling.staging_bytes = round_up(staging_bytes_of(problem, tiling), kSwizzlePeriod);

  // Longer steps wait on fewer barriers, but the first products wait for a whole one.
  const int64_t longest_step_bytes = (problem.splits() ? 48 : 32) * kKiB;
  const int64_t taps = std::ssize(tiling.taps);
  int64_t most = longest_step_bytes / tiling.tap_bytes;
  if (problem.splits()) most = std::min(most, most_run_steps(problem) / tiling.k_steps);
  tiling.step_taps = std::clamp<int64_t>(most, 1, taps);
  // float32 has six times the products, which only a loop over equal runs compiles quickly.
  while (taps % tiling.step_taps != 0 || (problem.splits() && ends_patch_within_step(tiling)))
    --tiling.step_taps;
}

// Gathered patches are in flight in registers. Local memory that they leave serves as L1 cache.
int64_t most_patch_stages(const Problem& problem) {
  constexpr int64_t kMostGatheredStages = 4;
  return problem.gathers() ? kMostGatheredStages : kMostRingStages;
}

// A work-group can keep its weights if all its tiles have the same channels. That may leave some
// multiprocessors idle.
bool keep_weights(const Problem& problem, int64_t room, Tiling& tiling) {
  constexpr int64_t kMostResidentSteps = 64;  // each has a barrier
  constexpr int64_t kMostTurnsPercent = 105;
  const int64_t steps = tiling.tile_taps() / tiling.step_taps;
  const int64_t groups = tiling.work_groups / tiling.channel_tiles * tiling.channel_tiles;
  const int64_t patches = tiling.turns() * tiling.tile_patches();
  const int64_t stages =
      std::min({(room - tiling.tile_taps() * tiling.tap_bytes) / tiling.patch_bytes, patches,
                most_patch_stages(problem)});
  // The copy engine needs a stage more where a patch lasts for only one tap.
  const bool is_brief = !problem.gathers() && tiling.taps.size() == tiling.phase_x.size();
  if (steps > kMostResidentSteps || groups == 0 ||
      stages < std::min<int64_t>(patches, is_brief ? 3 : 2) ||
      ceil_div(tiling.tiles, groups) > tiling.turns() * kMostTurnsPercent / 100) {
    return false;
  }
  tiling.resident_weights = true;
  tiling.work_groups = groups;
  tiling.weight_stages = steps;
  tiling.patch_stages = stages;
  return true;
}

// Each ring needs two stages. Each further one goes to the ring that looks fewer taps ahead.
bool share_rings(const Problem& problem, int64_t room, Tiling& tiling) {
  const int64_t step_bytes = tiling.step_taps * tiling.tap_bytes;
  tiling.patch_stages = tiling.weight_stages = 2;
  room -= 2 * (tiling.patch_bytes + step_bytes);
  if (room < 0) return false;
  while (true) {
    const bool patch_fits =
        room >= tiling.patch_bytes && tiling.patch_stages < most_patch_stages(problem);
    const bool step_fits = room >= step_bytes && tiling.weight_stages < kMostRingStages;
    if (!patch_fits && !step_fits) return true;
    const bool patches_lag = (tiling.patch_stages - 1) * tiling.tile_taps() <
                             (tiling.weight_stages - 1) * tiling.step_taps * tiling.tile_patches();
    const bool takes_patch = patch_fits && (patches_lag || !step_fits);
    ++(takes_patch ? tiling.patch_stages : tiling.weight_stages);
    room -= takes_patch ? tiling.patch_bytes : step_bytes;
  }
}

// The most neighbours that one load can take from a channel's plane: see gather/planes.cl.
int64_t pixels_of_load(const Problem& problem, const Tiling& tiling, int64_t most) {
  const PassAxis& x = problem.geometry.x;
  if (x.stride > 1 || std::ranges::max(tiling.phase_x) > 0) return 1;
  const int64_t run = std::gcd<int64_t>(x.input, tiling.tiles_x > 1 ? tiling.shape.width : 0);
  return problem.input.row_alignment(std::gcd(most, run));
}

// Returns the registers that a unit takes.
int64_t shape_units(const Problem& problem, const Tiling& tiling, int64_t registers,
                    Gathering& own) {
  const int64_t element = problem.input.element_bytes;
  const int64_t piece_elements = kPieceBytes / problem.part_bytes();
  const int64_t pieces = tiling.k_steps * kStepBytes / kPieceBytes;
  own.units = tiling.box_cells();
  own.unit_pieces = pieces;
  if (problem.feed == Feed::dense_runs) {
    own.load_bytes = 4;
    own.unit_loads = ceil_div(problem.needed_bytes(), 4) + 1;
    return own.unit_loads + 2;  // and where the run starts and ends
  }
  if (problem.feed == Feed::runs) {
    own.load_bytes = element;
    own.unit_loads = problem.needed_bytes() / problem.part_bytes();
  } else if (problem.feed == Feed::pieces) {
    own.load_bytes = problem.input.pixel_alignment(problem.geometry.group_inputs) * element;
    own.unit_loads = piece_elements * element / own.load_bytes;
    own.unit_pieces = 1;
    own.units *= pieces;
  } else {
    // Two units must fit the registers.
    int64_t most = kColumnGroup;
    while (most > 1 && 2 * piece_elements * most * element / 4 > registers) most /= 2;
    const int64_t pixels = pixels_of_load(problem, tiling, most);
    const int64_t skew = -problem.geometry.x.pad & (pixels - 1);
    own.load_bytes = pixels * element;
    own.unit_loads = piece_elements;
    own.unit_pieces = pixels;
    own.units = ceil_div(skew + tiling.patch_pitch, pixels) * tiling.patch_rows *
                tiling.patch_planes * pieces;
  }
  return own.unit_loads * ceil_div(own.load_bytes, 4);
}

}  // namespace

int64_t columns_in_registers(const Problem& problem, const BoxTile& shape) {
  constexpr int64_t kBesideSums = 40;
  // With four, too few registers are left to gather float32 in time.
  if (shape.consumers() > kMostConsumers - (problem.splits() ? 1 : 0)) return 0;
  // A work-item has a sum for every other column. float32 has another for the run in flight.
  const int64_t sums = registers_of(shape) - kBesideSums;
  return std::min(problem.splits() ? sums : 2 * sums, kMostColumns);
}

bool share_local_memory(const Problem& problem, Tiling& tiling) {
  if (problem.splits() && tiling.k_steps > most_run_steps(problem)) return false;
  size_buffers(problem, tiling);
  const int64_t room =
      kLocalBytes - problem.spared_bytes - tiling.shape.consumers() * tiling.staging_bytes;
  return keep_weights(problem, room, tiling) || share_rings(problem, room, tiling);
}

bool plan_gathering(const Problem& problem, Tiling& tiling) {
  constexpr int64_t kBesideUnits = 56;  // registers
  constexpr int64_t kMostAhead = 3;
  constexpr int64_t kMostAtOnce = 8;  // they are unrolled
  Gathering& own = tiling.gathering;
  own.items = kWarpgroup - (tiling.resident_weights ? 0 : kWarpItems);
  const int64_t registers = registers_of(tiling.shape) - kBesideUnits;
  const int64_t in_flight = registers / shape_units(problem, tiling, registers, own);
  if (in_flight == 0) return false;
  const int64_t item_units = ceil_div(own.units, own.items);
  own.at_once = even_part(item_units, std::clamp<int64_t>(in_flight / 2, 1, kMostAtOnce));
  own.batches = ceil_div(item_units, own.at_once);
  own.ahead = std::min(in_flight / own.at_once, kMostAhead);
  return true;
}

}  // namespace convrun::wgmma

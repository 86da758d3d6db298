// A model of one of an H100's multiprocessors. Times are in clock cycles. The rates are the
// hardware's, and the costs are fitted to timings of many tiles of many layers.

#include "variants/wgmma/estimate.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"

namespace convrun::wgmma {
namespace {

constexpr double kColumnsPerCycle = 2;  // of one wgmma
constexpr double kLocalBytesPerCycle = 128;
constexpr double kLoadedBytesPerCycle = 60;  // from the L2 cache, which gives all of them together:
constexpr double kL2BytesPerCycle = 5400;
constexpr double kStoredBytesPerCycle = 24;

// A maximum that also counts the terms just below the largest, since no overlap is perfect.
double overlapped(std::initializer_list<double> times) {
  constexpr double kSharpness = 6;
  double sum = 0;
  for (const double time : times) sum += std::pow(time, kSharpness);
  return std::pow(sum, 1 / kSharpness);
}

// The bytes of one tile.
struct Traffic {
  double patches, weights, results, operand;
};

Traffic traffic_of(const Problem& problem, const Tiling& t) {
  const BoxTile& shape = t.shape;
  const int64_t outputs = shape.blocks * kBlockRows * t.columns;
  return {real(t.tile_patches() * shape.patch_chunks * t.box_cells() * shape.cell_bytes *
               problem.parts()),
          real(t.tile_taps() * t.tap_bytes) / real(t.resident_weights ? t.turns() : 1),
          real(problem.store == Store::folded ? shape.blocks * t.staging_bytes
                                              : outputs * problem.output.element_bytes),
          real(outputs * problem.operand.element_bytes)};
}

// The tensor cores, or else local memory: each wgmma reads both its operands from there.
double multiplying(const Problem& problem, const Tiling& t, const Traffic& bytes) {
  constexpr double kTileStart = 200;
  constexpr double kBarrier = 25;
  constexpr double kHandOver = 150;  // between teams whose blocks do not end together
  constexpr double kSplitProducts = 6;
  // A float32 run ends before its sums are added. Another block's products fill most of that gap.
  constexpr double kRunEnd = 200;
  constexpr double kRunEndPerColumn = 1;
  const double columns = real(t.columns);
  const double products =
      real(t.shape.blocks * t.tile_taps() * t.k_steps) * (problem.splits() ? kSplitProducts : 1);
  const double staged = problem.store == Store::direct ? 0 : 2 * (bytes.results + bytes.operand);
  // Measured: float32's many products hide the loads' writes.
  const double patch_trips = problem.prologue == NO_PROLOGUE ? 1 : 3;
  const double written =
      problem.splits() ? 0 : patch_trips * bytes.patches + bytes.weights + staged;
  const double local_bytes = products * kStepBytes * (kBlockRows + columns) + written;
  const double steps = real(t.tile_taps() / t.step_taps);
  const bool is_alone = t.shape.blocks == 1;
  double waits = kBarrier * (steps + real(t.tile_patches()));
  if (problem.splits()) {
    const double runs = std::max(steps, real(t.tile_patches()));
    waits = is_alone ? waits + runs * (kRunEnd + kRunEndPerColumn * columns) : 0;
  } else if (!is_alone && t.shape.teams > 1) {
    waits += kHandOver;
  }
  return std::max(products * columns / kColumnsPerCycle, local_bytes / kLocalBytesPerCycle) +
         kTileStart + waits;
}

// The copy engine takes a few cycles for each cell, however short, and more for each box.
double loading_boxes(const Problem& problem, const Tiling& t) {
  constexpr double kCell = 2.5;
  constexpr double kBox = 200;
  if (problem.feed == Feed::plane_boxes) {
    const double channels = real(t.shape.cell_bytes / problem.part_bytes());
    return real(t.tile_patches() * t.patch_pitch / kPlaneBoxPixels) * (kBox / 2 + kCell * channels);
  }
  return real(t.tile_patches()) *
         (kBox * real(t.patch_boxes()) + kCell * real(t.shape.patch_chunks * t.box_cells()));
}

// A ring of few, short patches cannot keep enough bytes on their way.
double awaiting_boxes(const Problem& problem, const Tiling& t) {
  constexpr double kStageLap = 2400;  // from one load into a stage until the next
  if (problem.gathers() || t.patch_stages >= t.tile_patches() * t.turns()) return 0;
  return real(t.tile_patches()) * kStageLap / real(t.patch_stages);
}

// Two warps take turns at the pieces of a patch.
double rewriting(const Problem& problem, const Tiling& t, const Traffic& bytes) {
  constexpr double kPatch = 250;
  constexpr double kPiece = 25;
  if (problem.prologue == NO_PROLOGUE) return 0;
  return kPatch * real(t.tile_patches()) +
         kPiece * bytes.patches / real(kPieceBytes * 2 * kWarpItems);
}

// Each scheduler has one gathering warp, which its instructions or its loads' latency hold up.
double gathering(const Problem& problem, const Tiling& t) {
  constexpr double kLatency = 700;
  // Measured: where the registers hold only two dense runs, their many loads take far longer.
  constexpr double kStarvedLatency = 2000;
  constexpr double kBatch = 220;
  constexpr double kLoadedRow = 2;  // of one channel, whose ends are parts of cache lines
  constexpr double kUnit = 50;
  constexpr double kLoad = 5;
  constexpr double kPiece = 20;
  constexpr double kSplitPiece = 150;
  constexpr double kRunLoad = 16;  // with its shift and its mask, or its bounds
  const Gathering& own = t.gathering;
  // Where runs lie further apart than a sector, each load takes the L1 cache several turns.
  constexpr int64_t kSectorBytes = 32;
  constexpr double kPerByteApart = 0.25;
  const int64_t apart = problem.input.strides[0] * problem.input.element_bytes;
  const double run_load =
      kRunLoad + kPerByteApart * real(std::max<int64_t>(apart - kSectorBytes, 0));
  const double unit = kUnit +
                      real(own.unit_loads) * (problem.form == Form::thin_input ? run_load : kLoad) +
                      real(own.unit_pieces) * (problem.splits() ? kSplitPiece : kPiece);
  const double batch = kBatch + real(own.at_once) * unit;
  const bool is_starved = problem.feed == Feed::dense_runs && own.at_once * own.ahead <= 2;
  const double latency = is_starved ? kStarvedLatency : kLatency;
  const int64_t rows = problem.feed == Feed::planes ? t.patch_rows * t.patch_planes * t.k_steps *
                                                          kStepBytes / problem.part_bytes()
                                                    : 0;
  // Measured: only float32's many products leave the schedulers to the gathering warps.
  const double crowding = problem.splits() ? 1 : 1.3;
  return crowding * real(t.tile_patches()) *
         (real(own.batches) * overlapped({batch, (latency + batch) / real(own.ahead)}) +
          kLoadedRow * real(rows));
}

// The epilogue's arithmetic, of all a team's blocks.
double finishing(const Problem& problem, const Tiling& t) {
  constexpr double kStart = 300;
  constexpr double kFloatColumn = 2.5;
  constexpr double kByteColumn = 4.7;
  constexpr double kOperandShare = 0.7;  // of that, once more
  constexpr double kDirectColumn = 4;    // for its address
  constexpr double kDenseColumn = 1.5;   // for its narrow stores
  // Folded sums are only staged here.
  const bool rescales = problem.input.element_bytes == 1 && problem.store != Store::folded;
  double column = rescales ? kByteColumn : kFloatColumn;
  if (problem.operand.element_bytes != 0) column *= 1 + kOperandShare;
  if (problem.store == Store::direct) column += kDirectColumn;
  if (t.store == Store::dense) column += kDenseColumn;
  return kStart + real(t.shape.blocks * t.columns) * column;
}

double storing(const Problem& problem, const Tiling& t, const Traffic& bytes) {
  constexpr double kCopiedElement = 0.2;  // or vector, of the 64 in a column
  constexpr double kFoldedRow = 0.1;      // of a column
  constexpr double kFoldedOutput = 0.6;
  constexpr double kStoredRow = 3;  // of one channel
  const double columns = real(t.shape.blocks * t.columns);
  const Geometry& g = problem.geometry;
  double copying = 0;
  if (problem.store == Store::folded)
    copying = columns * g.group_outputs * (kFoldedOutput + kFoldedRow * g.x.taps);
  if (t.store == Store::pixels || t.store == Store::planes) {
    copying = kCopiedElement * columns * real(kBlockRows / problem.store_elements());
  }
  // Runs need narrow tiles more than the stores need wide ones.
  if (problem.output.channel_stride != 1 && problem.form != Form::thin_input) {
    copying += kStoredRow * real(t.shape.blocks * kBlockRows * t.shape.rows * t.shape.planes);
  }
  // Whole boxes that straddle cache lines leave other work-groups to finish them.
  constexpr int64_t kLineBytes = 128;
  constexpr double kSharedLines = 1.3;
  const bool shares_lines = problem.store == Store::boxes && t.group_tiles > 1 &&
                            problem.output.element_bytes == 2 &&
                            problem.output.strides[0] * 2 % kLineBytes != 0;
  return bytes.results / kStoredBytesPerCycle * (shares_lines ? kSharedLines : 1) + copying;
}

}  // namespace

double estimate_cycles(const Problem& problem, const Tiling& tiling) {
  // Measured: all else being equal, shorter cells are a little slower.
  constexpr double kShortCellBytes = 4.5;
  const BoxTile& shape = tiling.shape;
  const Traffic bytes = traffic_of(problem, tiling);
  const double load_rate =
      std::min(kLoadedBytesPerCycle, kL2BytesPerCycle / real(tiling.work_groups));
  const double read_share =
      real(problem.input.element_bytes) / real(problem.parts() * problem.part_bytes());
  // Runs overlap, so the L1 cache has most of their bytes.
  const double patch_reads = problem.form == Form::thin_input ? 0 : bytes.patches * read_share;
  const double bringing =
      problem.gathers() ? gathering(problem, tiling) : loading_boxes(problem, tiling);
  const double rewrite = rewriting(problem, tiling, bytes);
  const double feed = overlapped({(patch_reads + bytes.weights + bytes.operand) / load_rate,
                                  bringing, awaiting_boxes(problem, tiling), rewrite});
  const double multiply = multiplying(problem, tiling, bytes);
  const double finish = finishing(problem, tiling);
  const double store = storing(problem, tiling, bytes);

  // A team is busy until its results have left: for about half their time, if the copy engine takes
  // them, and not at all if it has room for two tiles.
  const bool is_dense = tiling.store == Store::dense;
  const double stays = is_dense && shape.teams == 1               ? 0
                       : is_dense || tiling.store == Store::boxes ? 0.5
                                                                  : 1;
  const double team = multiply + finish + stays * store;
  // One warpgroup alone has nothing to fill its gaps with.
  const double later_turn = overlapped({multiply, feed, store, team / real(shape.teams),
                                        shape.consumers() == 1 ? multiply + finish : 0});
  const double first_patch = bytes.patches / real(tiling.tile_patches());
  const double first_load = (first_patch + real(tiling.step_taps * tiling.tap_bytes)) / load_rate +
                            rewrite / real(tiling.tile_patches());
  // Resident weights all come in the first turn.
  const double first_feed =
      feed + (tiling.resident_weights ? bytes.weights * real(tiling.turns() - 1) / load_rate : 0);
  // Nothing hides the latencies of the first load and the last epilogue.
  const double exposed = problem.splits() ? 1 : 1.5;
  const double first_turn =
      exposed * (first_load + finish) + overlapped({multiply, first_feed}) + store;
  // Measured: under the copy engine, these parts add up to a little more than the whole.
  const double share = problem.gathers() ? 1 : 0.88;
  return share * (first_turn + real(tiling.turns() - 1) * later_turn) *
         (1 + kShortCellBytes / real(shape.cell_bytes * problem.parts()));
}

}  // namespace convrun::wgmma

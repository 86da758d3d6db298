#include "variants/wgmma/search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/integers.h"
#include "variants/common/cost.h"

namespace convrun::wgmma {
namespace {

constexpr int64_t kMostColumns = 256;

double real(int64_t value) { return static_cast<double>(value); }

// A maximum that also counts the terms just below the largest, since no overlap is perfect.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, 6);
  return std::pow(sum, 1.0 / 6);
}

// Clock cycles of one multiprocessor. It multiplies one column of wgmma in half a cycle, moves 128
// bytes of local memory in a cycle, and shares the L2 cache's bandwidth with the others.
double estimate(const Problem& problem, const Tiling& t) {
  const BoxTile& shape = t.shape;
  const double columns = real(t.columns);
  const double products = real(shape.blocks * t.tile_taps() * t.k_steps);
  const double turns = real(ceil_div(t.tiles, t.work_groups));
  const double weights = real(t.tile_taps() * t.tap_bytes());
  const double patches = real(t.tile_patches() * t.box_bytes);
  const double loaded = patches + (t.resident_weights ? weights / turns : weights);
  const double stored = real(shape.blocks * t.staging_bytes);
  const double bytes_per_cycle = std::min(60.0, 5400 / real(t.work_groups));

  const double waits = real(t.tile_taps() / t.step_taps + t.tile_patches()) * 30 + 200;
  const double multiplying =
      std::max(products * columns / 2,
               (products * (2048 + 32 * columns) + loaded + 2 * stored) / 128) +
      waits;
  // The copy engine takes a few cycles for each cell, however short, and more for each box.
  const double cells = patches / real(shape.cell_bytes);
  const double feeding =
      problem.form == Form::thin_input
          ? 700 + cells / 128 * (100 + 3 * real(problem.run_bytes()))
          : overlapped({loaded / bytes_per_cycle, 2.5 * cells + 200 * real(t.tile_patches())});
  const double finishing =
      300 + real(shape.blocks) * columns * (problem.input_bytes == 1 ? 5.5 : 2.5);
  const double storing = stored / 24 + (problem.stores_boxes() ? 0 : 12 * columns);
  const double one_team = multiplying + finishing;
  const double turn =
      overlapped({multiplying, feeding, storing, (one_team + storing / 2) / real(shape.teams),
                  shape.teams == 1 ? one_team : 0});

  const double first_load = real(t.box_bytes + t.step_taps * t.tap_bytes()) / bytes_per_cycle;
  const double only_turn = overlapped({multiplying, feeding}) + finishing + storing;
  // Measured: all else being equal, shorter cells are a little slower.
  const double short_cells = 1 + 4.5 / real(shape.cell_bytes);
  return (first_load + only_turn + (turns - 1) * turn) * short_cells;
}

// The sizes that cut `extent` into equal parts of at most `most`, each a multiple of `multiple`.
std::set<int64_t> even_cuts(int64_t extent, int64_t most, int64_t multiple = 1) {
  std::set<int64_t> sizes;
  for (int64_t size = multiple; size <= most; size += multiple) {
    sizes.insert(round_up(even_part(extent, size), multiple));
  }
  return sizes;
}

std::vector<BoxTile> boxes_of(const Problem& problem) {
  const Geometry& g = problem.geometry;
  std::set<int64_t> widths = even_cuts(g.x.output, kMostColumns, 8);
  if (g.x.output <= kMostColumns) widths.insert(g.x.output);
  std::vector<BoxTile> boxes;
  for (const int64_t width : widths) {
    for (const int64_t rows : even_cuts(g.y.output, kMostColumns / width)) {
      const bool spans_plane = rows == g.y.output && problem.form == Form::plain;
      for (const int64_t planes :
           even_cuts(g.z.output, spans_plane ? kMostColumns / width / rows : 1)) {
        boxes.push_back({width, rows, planes});
      }
    }
  }
  return boxes;
}

// A shape's choices other than its box.
std::vector<BoxTile> arrangements_of(const Problem& problem) {
  const Geometry& g = problem.geometry;
  const bool has_runs = problem.form == Form::thin_input;
  const int64_t needed = has_runs ? problem.run_bytes() : problem.pixel_bytes();
  const bool may_split_taps = problem.form == Form::plain && g.y.taps * g.x.taps > 1;
  std::vector<BoxTile> arrangements;
  for (const int64_t cell : {32, 64, 128}) {
    const bool is_too_long = cell >= 2 * round_up(needed, 32);
    const bool is_needlessly_short =
        cell == 32 && needed > 32 && round_up(needed, 64) == round_up(needed, 32);
    if (is_too_long || is_needlessly_short) continue;
    for (const int64_t blocks : {1, 2, 3, 4}) {
      // Boxes of one group's channels must not spill into the next group's.
      const bool spills =
          g.groups > 1 && problem.stores_boxes() && g.group_outputs % (64 * blocks) != 0;
      if (64 * (blocks - 1) >= g.group_outputs || spills) continue;
      for (int64_t teams = 1; teams <= std::min<int64_t>(4 / blocks, 3); ++teams) {
        arrangements.push_back({0, 0, 0, blocks, teams, cell, true});
        if (may_split_taps) arrangements.push_back({0, 0, 0, blocks, teams, cell, false});
        if (problem.stacks_chunks() && cell == 128) {
          arrangements.push_back({0, 0, 0, blocks, teams, cell, true, 2});
          arrangements.push_back({0, 0, 0, blocks, teams, cell, true, 4});
        }
      }
    }
  }
  return arrangements;
}

std::optional<Offer> rate(const std::vector<Problem>& problems, const BoxTile& shape,
                          const DeviceInfo& device) {
  double cycles = 0;
  int64_t columns = 0;
  for (const Problem& problem : problems) {
    const std::optional<Tiling> tiling = tile(problem, shape, device.compute_units);
    if (!tiling) return std::nullopt;
    if (columns == 0 && shape.teams > ceil_div(tiling->tiles, tiling->work_groups))
      return std::nullopt;
    cycles += estimate(problem, *tiling);
    columns = std::max(columns, tiling->columns);
  }
  return Offer{{{"pixels", columns},
                {"channels", 64 * shape.blocks},
                {"width", shape.width},
                {"rows", shape.rows},
                {"planes", shape.planes},
                {"teams", shape.teams},
                {"cell", shape.cell_bytes},
                {"chunks", shape.patch_chunks},
                {"shared", shape.shares_patches ? 1 : 0}},
               cycles_us(cycles, device)};
}

}  // namespace

std::vector<Offer> search(const std::vector<Problem>& problems, const DeviceInfo& device) {
  // Of each arrangement's boxes, only the best few are worth a tuner's time.
  constexpr size_t kBoxesKept = 4;
  const std::vector<BoxTile> boxes = boxes_of(problems.front());
  std::vector<Offer> offers;
  for (BoxTile shape : arrangements_of(problems.front())) {
    std::vector<Offer> own;
    for (const BoxTile& box : boxes) {
      shape.width = box.width;
      shape.rows = box.rows;
      shape.planes = box.planes;
      if (auto rated = rate(problems, shape, device)) own.push_back(std::move(*rated));
    }
    own = cheapest_first(std::move(own));
    own.resize(std::min(own.size(), kBoxesKept));
    offers.insert(offers.end(), own.begin(), own.end());
  }
  return cheapest_first(std::move(offers));
}

BoxTile shape_of(const Tuning& tuning) {
  return {tuning.at("width"),         tuning.at("rows"),  tuning.at("planes"),
          tuning.at("channels") / 64, tuning.at("teams"), tuning.at("cell"),
          tuning.at("shared") != 0,   tuning.at("chunks")};
}

}  // namespace convrun::wgmma

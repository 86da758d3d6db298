#include "variants/wgmma/search.h"

#include <algorithm>
#include <set>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/wgmma/estimate.h"

namespace convrun::wgmma {
namespace {

// The rows that wgmma and the copy engine can swizzle.
constexpr std::array<int64_t, 3> kCellSizes{32, 64, 128};

// The sizes that cut `extent` into equal parts of at most `most`, each a multiple of `multiple`.
std::set<int64_t> even_cuts(int64_t extent, int64_t most, int64_t multiple = 1) {
  std::set<int64_t> sizes;
  for (int64_t size = multiple; size <= most; size += multiple) {
    sizes.insert(round_up(even_part(extent, size), multiple));
  }
  return sizes;
}

std::vector<BoxTile> boxes_of(const Problem& problem, int64_t row_gap) {
  const Geometry& g = problem.geometry;
  std::set<int64_t> widths = even_cuts(g.x.output, kMostColumns, kColumnGroup);
  if (g.x.output <= kMostColumns) widths.insert(g.x.output);
  std::vector<BoxTile> boxes;
  for (const int64_t width : widths) {
    for (const int64_t rows : even_cuts(ceil_div(g.y.output, row_gap), kMostColumns / width)) {
      const bool spans_plane = rows == g.y.output && problem.form == Form::plain;
      for (const int64_t planes :
           even_cuts(g.z.output, spans_plane ? kMostColumns / width / rows : 1)) {
        boxes.push_back({width, rows, planes});
      }
    }
  }
  return boxes;
}

// Not if half of it would stay empty, nor the shortest where the next wastes no more.
bool is_worth_trying(int64_t cell, int64_t needed, const Problem& problem) {
  const int64_t used = round_up(needed, kStepBytes);
  const bool next_is_as_full = needed > cell && round_up(needed, 2 * cell) == used;
  // float32's three parts may leave no room for longer ones.
  return cell < 2 * used && (cell > kCellSizes[0] || !next_is_as_full || problem.splits());
}

// One for each way in which taps and chunks may share patches.
void add_patch_forms(const Problem& problem, int64_t blocks, int64_t teams, int64_t cell,
                     std::vector<BoxTile>& arrangements) {
  const Geometry& g = problem.geometry;
  const bool may_split_taps = problem.form == Form::plain && g.y.taps * g.x.taps > 1;
  const bool may_leave_gaps = may_split_taps && g.y.taps > 1 && g.y.dilation > 1 && g.y.stride == 1;
  arrangements.push_back({0, 0, 0, blocks, teams, cell, true});
  if (may_split_taps) arrangements.push_back({0, 0, 0, blocks, teams, cell, false});
  if (may_leave_gaps) {
    for (const bool shared : {true, false})
      arrangements.push_back({0, 0, 0, blocks, teams, cell, shared, 1, g.y.dilation});
  }
  if (!problem.stacks_chunks() || cell != kCellSizes.back()) return;
  for (const int64_t chunks : {2, 4})
    arrangements.push_back({0, 0, 0, blocks, teams, cell, true, chunks});
}

// A shape's choices other than its box.
std::vector<BoxTile> arrangements_of(const Problem& problem) {
  constexpr int64_t kMostTeams = 3;  // one multiplies, one finishes and one stores
  const Geometry& g = problem.geometry;
  std::vector<BoxTile> arrangements;
  for (const int64_t cell : kCellSizes) {
    if (!is_worth_trying(cell, problem.needed_bytes(), problem)) continue;
    for (int64_t blocks = 1; blocks <= kMostConsumers; ++blocks) {
      // Boxes of one group's channels must not spill into the next group's.
      const bool spills = g.groups > 1 && problem.store == Store::boxes &&
                          g.group_outputs % (kBlockRows * blocks) != 0;
      if (kBlockRows * (blocks - 1) >= g.group_outputs || spills) continue;
      for (int64_t teams = 1; teams <= std::min(kMostConsumers / blocks, kMostTeams); ++teams) {
        add_patch_forms(problem, blocks, teams, cell, arrangements);
      }
    }
  }
  return arrangements;
}

struct Rating {
  double cycles = 0;
  int64_t columns = 0;
  BoxTile shape;
};

std::optional<Rating> rate(const std::vector<Problem>& problems, const BoxTile& shape,
                           int64_t compute_units) {
  Rating rating{0, 0, shape};
  for (const Problem& problem : problems) {
    const std::optional<Tiling> tiling = tile(problem, shape, compute_units);
    if (!tiling || (&problem == &problems.front() && shape.teams > tiling->turns()))
      return std::nullopt;
    rating.cycles += estimate_cycles(problem, *tiling);
    rating.columns = std::max(rating.columns, tiling->columns);
  }
  return rating;
}

Tuning tuning_of(const Rating& rating) {
  const BoxTile& shape = rating.shape;
  Tuning tuning{{"pixels", rating.columns},
                {"channels", kBlockRows * shape.blocks},
                {"width", shape.width},
                {"rows", shape.rows},
                {"planes", shape.planes},
                {"teams", shape.teams},
                {"cell", shape.cell_bytes},
                {"chunks", shape.patch_chunks},
                {"shared", shape.shares_patches ? 1 : 0}};
  if (shape.row_gap > 1) tuning["gap"] = shape.row_gap;
  return tuning;
}

}  // namespace

std::vector<Offer> search(const std::vector<Problem>& problems, const DeviceInfo& device) {
  // Of each arrangement's boxes, only the best few are worth a tuner's time.
  constexpr size_t kBoxesKept = 4;
  const Problem& first = problems.front();
  const std::vector<BoxTile> boxes = boxes_of(first, 1);
  const std::vector<BoxTile> gapped = boxes_of(first, first.geometry.y.dilation);
  std::vector<Offer> offers;
  for (BoxTile shape : arrangements_of(first)) {
    std::vector<Rating> ratings;
    for (const BoxTile& box : shape.row_gap > 1 ? gapped : boxes) {
      shape.width = box.width;
      shape.rows = box.rows;
      shape.planes = box.planes;
      if (const auto rating = rate(problems, shape, device.compute_units))
        ratings.push_back(*rating);
    }
    std::ranges::stable_sort(ratings, {}, &Rating::cycles);
    ratings.resize(std::min(ratings.size(), kBoxesKept));
    for (const Rating& rating : ratings)
      offers.push_back({tuning_of(rating), cycles_us(rating.cycles, device)});
  }
  return cheapest_first(std::move(offers));
}

BoxTile shape_of(const Tuning& tuning) {
  return {tuning.at("width"),
          tuning.at("rows"),
          tuning.at("planes"),
          tuning.at("channels") / kBlockRows,
          tuning.at("teams"),
          tuning.at("cell"),
          tuning.at("shared") != 0,
          tuning.at("chunks"),
          tuning.contains("gap") ? tuning.at("gap") : 1};
}

}  // namespace convrun::wgmma

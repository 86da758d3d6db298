#include "variants/depthwise/line_tile.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "variants/common/dots.h"
#include "variants/common/program.h"
#include "variants/common/tensor_cores.h"

namespace convrun::depthwise {
namespace {

// Past these, the sums and a patch's weights leave a unit too few work-items, or spill.
constexpr int64_t kMostLineLanes = 4;
constexpr int64_t kMostLineRows = 8;
constexpr int64_t kMostLineSums = 64;
constexpr int64_t kLongestSegment = 32;
// A longer loop outgrows the instruction cache, and takes long to compile.
constexpr int64_t kMostPatchProducts = 2048;

// Of one row of a patch: its cells, and its products for each lane.
struct RowWork {
  int64_t cells, products;
  bool knows_padding;  // as the kernel does, which then leaves it out
};

RowWork row_work(const TiledAxis& x, const LineTile& tile) {
  RowWork work{x.cells(tile.columns, tile.segment), tile.columns * tile.weights_for(tile.segment),
               x.tiles(tile.columns) == 1 && tile.segment == x.kernel};
  if (!work.knows_padding) return work;
  work.cells = std::min(work.cells, x.input);
  if (tile.dots) return work;
  work.products = 0;
  for (int64_t column = 0; column < tile.columns; ++column) {
    work.products += PoolAxis{static_cast<const Axis&>(x), {}}.taps_on({0, x.input - 1}, column);
  }
  return work;
}

int64_t product_cycles(const Layer& layer, const LineTile& tile, const DeviceInfo& device) {
  constexpr int64_t kForIntegers = 2;  // a unit has half as many lanes that multiply them
  constexpr int64_t kForEmulatedDots = 16;
  if (is_float(layer.input().dtype)) return 1;
  return tile.dots && !has_dot_product(device) ? kForEmulatedDots : kForIntegers;
}

// Its constants are fitted to times on an H100.
ItemWork line_work(const Layer& layer, const LineTile& tile, const DeviceInfo& device) {
  constexpr int64_t kAddressRegisters = 20;
  constexpr int64_t kMostHeldCells = 64;  // the compiler loads them well before their turn
  constexpr int64_t kCellsPerWait = 16;
  constexpr int64_t kCellsPerBoundsRegister = 2;   // the compiler keeps their tests out of the loop
  constexpr int64_t kGuardedLoadInstructions = 8;  // with the stalls that come of it
  constexpr int64_t kWeightInstructions = 2;
  constexpr int64_t kPatchInstructions = 20;
  constexpr int64_t kStartInstructions = 50;
  constexpr double kBoxedReadCost = 1.25;  // small boxes use memory less well than long strips

  const Convolution& conv = *layer.convolution();
  const TiledAxis y(conv.axes[1]);
  const TiledAxis x(conv.axes[2]);
  const RowWork row = row_work(x, tile);
  const int64_t element = size_of(layer.input().dtype);
  const int64_t outputs = tile.lanes * tile.rows * tile.columns;
  const int64_t bands = conv.axes[0].kernel * y.kernel / tile.band;
  const int64_t patches = bands * ceil_div(x.kernel, tile.segment);
  // Of a patch.
  const int64_t weights = tile.band * tile.weights_for(tile.segment);
  const int64_t cells = std::min(y.cells(tile.rows, tile.band), tile.rows * tile.band) * row.cells;
  const int64_t products = tile.lanes * tile.rows * tile.band * row.products;
  const int64_t conversions = tile.lanes * (element == 4 ? 0 : element == 2 || tile.dots ? 1 : 2);
  const int64_t others =
      cells * ((row.knows_padding ? 1 : kGuardedLoadInstructions) + conversions) +
      weights * kWeightInstructions + kPatchInstructions;

  ItemWork work;
  work.registers = outputs + tile.lanes * (weights + 2) + kAddressRegisters +
                   std::min(cells, kMostHeldCells) * ceil_div(tile.lanes * element, 4) +
                   (bands > 1 ? cells / kCellsPerBoundsRegister : 0);
  work.instructions =
      patches * std::max(products * product_cycles(layer, tile, device), products + others) +
      outputs * finishing_instructions(layer) + kStartInstructions;
  work.bytes =
      outputs * element +
      std::llround(kBoxedReadCost * static_cast<double>(patches * cells * tile.lanes * element));
  work.waits = 1 + static_cast<double>(patches * ceil_div(cells, kCellsPerWait));
  work.loads = patches * cells;
  work.stores = outputs;
  work.rows = tile.rows;
  work.columns = tile.columns;
  return work;
}

// With one output each.
std::vector<LineTile> patch_choices(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  const TiledAxis x(conv.axes[2]);
  const bool may_dot = is_8bit(layer.input().dtype) && x.step() == 1 && weight_planes(layer) == 1;
  std::vector<int64_t> bands{1};
  if (conv.axes[1].kernel > 1) bands.push_back(conv.axes[1].kernel);
  std::vector<int64_t> segments{std::min(x.kernel, kLongestSegment)};
  if (x.kernel > kLongestSegment / 2) segments.push_back(kLongestSegment / 2);
  std::vector<LineTile> tiles;
  for (const int64_t lanes : lane_choices(layer, kMostLineLanes)) {
    for (const int64_t band : bands) {
      for (const int64_t segment : segments) {
        tiles.push_back({lanes, 1, 1, band, segment, false});
        if (may_dot) tiles.push_back({lanes, 1, 1, band, segment, true});
      }
    }
  }
  return tiles;
}

}  // namespace

int64_t TiledAxis::tiles(int64_t size) const {
  return std::min(gap, output) * ceil_div(output, size * gap);
}

int64_t TiledAxis::cells(int64_t size, int64_t taps) const {
  return (size - 1) * stride + (taps - 1) * step() + 1;
}

int64_t LineTile::weights_for(int64_t taps) const { return ceil_div(taps, dots ? kTapsPerDot : 1); }

int64_t LineTile::count(const Convolution& conv) const {
  return conv.batch * conv.axes[0].output * TiledAxis(conv.axes[1]).tiles(rows) *
         TiledAxis(conv.axes[2]).tiles(columns);
}

Tuning tuning_of(const LineTile& tile) {
  return {{"channels", tile.lanes}, {"rows", tile.rows},       {"pixels", tile.columns},
          {"band", tile.band},      {"segment", tile.segment}, {"dots", tile.dots ? 1 : 0}};
}

LineTile line_tile_of(const Tuning& tuning) {
  return {tuning.at("channels"), tuning.at("rows"),    tuning.at("pixels"),
          tuning.at("band"),     tuning.at("segment"), tuning.at("dots") != 0};
}

std::vector<Offer> line_offers(const Layer& layer, const DeviceInfo& device) {
  const Convolution& conv = *layer.convolution();
  const auto sizes_along = [](const TiledAxis& axis, int64_t most) {
    return even_parts(ceil_div(axis.output, axis.gap), most);
  };
  const std::vector<int64_t> heights = sizes_along(TiledAxis(conv.axes[1]), kMostLineRows);
  const std::vector<int64_t> widths = sizes_along(TiledAxis(conv.axes[2]), kMostLineSums);
  std::vector<Offer> offers;
  for (LineTile tile : patch_choices(layer)) {
    for (const int64_t rows : heights) {
      for (const int64_t columns : widths) {
        tile.rows = rows;
        tile.columns = columns;
        const int64_t sums = tile.lanes * rows * columns;
        if (sums > kMostLineSums ||
            sums * tile.band * tile.weights_for(tile.segment) > kMostPatchProducts)
          break;
        const int64_t items = tile.count(conv) * conv.groups / tile.lanes;
        const std::optional<double> us =
            tiling_us(layer, items, line_work(layer, tile, device), device);
        if (us) offers.push_back({tuning_of(tile), *us});
      }
    }
  }
  return cheapest_first(std::move(offers));
}

}  // namespace convrun::depthwise

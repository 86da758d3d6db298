#include <algorithm>

#include "core/integers.h"
#include "variants/common/program.h"
#include "variants/common/streaming.h"
#include "variants/depthwise/sized_kernel.h"

namespace convrun {
namespace {

// The kernel unrolls the cells under two neighbouring windows, and keeps a window's weights.
constexpr int64_t kWidestSlidingSpan = 24;
// Up to so many products of two bytes, a float's sum is exact.
constexpr int64_t kMostSlidingTerms = 256;
// The weights of larger groups outgrow the registers.
constexpr int64_t kMostGroupChannels = 4;

// Past these, a tile saves too few of its loads to matter, and leaves too few work-items.
constexpr int64_t kMostSlidingLanes = 8;
constexpr int64_t kMostSlidingColumns = 7;
constexpr int64_t kMostSlidingRows = 64;
constexpr int64_t kMostTurnsAhead = 4;

struct SlidingTile {
  int64_t lanes, columns, rows, ahead;
};

int64_t item_count(const Convolution& conv, const SlidingTile& tile) {
  return conv.batch * ceil_div(conv.axes[1].output, tile.rows) *
         ceil_div(conv.axes[2].output, tile.columns) * (conv.output_channels / tile.lanes);
}

// Measured: a loop of several turns that outgrows a GPU's instruction cache takes twice as long.
double long_loop_factor(const Layer& layer, const SlidingTile& tile) {
  constexpr int64_t kCachedInstructions = 2048;
  const Convolution& conv = *layer.convolution();
  const int64_t results = tile.ahead * tile.columns * tile.lanes;
  const int64_t each = conv.taps() * conv.group_inputs() + depthwise::finishing_instructions(layer);
  return tile.ahead > 1 && results * each > kCachedInstructions ? 2 : 1;
}

depthwise::ItemWork work_of(const Layer& layer, const SlidingTile& tile) {
  constexpr int64_t kAddressRegisters = 16;
  constexpr int64_t kRescaleRegisters = 4;  // for each lane, where floats have only a bias
  constexpr int64_t kLoadInstructions = 6;  // with its bounds, its padding and their stalls
  constexpr int64_t kByteConversionInstructions = 3;
  constexpr int64_t kTurnInstructions = 10;
  constexpr int64_t kWeightInstructions = 2;
  constexpr int64_t kStartInstructions = 80;

  const Convolution& conv = *layer.convolution();
  const Axis& y = conv.axes[1];
  const int64_t terms = conv.taps() * conv.group_inputs();
  const int64_t element = size_of(layer.input().dtype);
  const bool has_bytes = element == 1;
  const int64_t open_rows = ceil_div(span_of(y, 1), y.stride);
  const int64_t turns = tile.rows + open_rows - 1;
  // Of a turn.
  const int64_t cells = span_of(conv.axes[2], tile.columns) * y.stride;
  const int64_t outputs = tile.columns * tile.lanes;
  const int64_t conversions =
      element == 4 ? 0 : tile.lanes * (has_bytes ? kByteConversionInstructions : 1);

  depthwise::ItemWork work;
  work.registers = tile.lanes * (terms + open_rows * tile.columns + cells +
                                 (has_bytes ? kRescaleRegisters : 1)) +
                   tile.ahead * cells * ceil_div(tile.lanes * element, 4) + kAddressRegisters;
  work.instructions =
      turns * (outputs * terms + cells * (kLoadInstructions + conversions) + kTurnInstructions) +
      tile.rows * outputs * depthwise::finishing_instructions(layer) + terms * kWeightInstructions +
      kStartInstructions;
  // A store costs the cache as much as two loads.
  work.bytes = (turns * cells * tile.lanes + 2 * tile.rows * outputs) * element;
  work.waits = 1 + static_cast<double>(turns) / static_cast<double>(tile.ahead);
  work.loads = turns * cells;
  work.stores = tile.rows * tile.columns;
  work.rows = tile.rows;
  work.columns = tile.columns;
  return work;
}

class PortableDepthwiseWindow : public depthwise::SizedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_depthwise_window"; }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_small_groups(layer, kMostGroupChannels)) return objection;
    const Convolution& conv = *layer.convolution();
    const auto& [z, y, x] = conv.axes;
    if (std::max({z.input, z.output, z.kernel}) > 1 || z.pad > 0) {
      return "it takes forward 1-D and 2-D layers only";
    }
    if (std::max(span_of(y, 2), span_of(x, 2)) > kWidestSlidingSpan)
      return "the window is too wide";
    if (conv.taps() * conv.group_inputs() > kMostSlidingTerms)
      return formatted("it takes sums of up to {} terms", kMostSlidingTerms);
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    const Convolution& conv = *layer.convolution();
    const std::vector<int64_t> heights =
        depthwise::even_parts(conv.axes[1].output, kMostSlidingRows);
    std::vector<Offer> offers;
    for (const int64_t lanes : depthwise::lane_choices(layer, kMostSlidingLanes)) {
      // NVIDIA's compiler moves pairs of bytes one by one.
      if (lanes == 2 && is_8bit(layer.input().dtype)) continue;
      for (int64_t columns = 1; columns <= kMostSlidingColumns; ++columns) {
        for (const int64_t rows : heights) {
          for (int64_t ahead = 1; ahead <= kMostTurnsAhead; ahead *= 2) {
            const SlidingTile tile{lanes, columns, rows, ahead};
            const std::optional<double> us =
                depthwise::tiling_us(layer, item_count(conv, tile), work_of(layer, tile), device);
            if (!us) continue;
            offers.push_back(
                {{{"channels", lanes}, {"pixels", columns}, {"rows", rows}, {"ahead", ahead}},
                 *us * long_loop_factor(layer, tile)});
          }
        }
      }
    }
    return cheapest_first(std::move(offers));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const SlidingTile tile{tuning.at("channels"), tuning.at("pixels"), tuning.at("rows"),
                           tuning.at("ahead")};
    const Convolution& conv = *layer.convolution();
    ConvolutionFrame frame(layer, device, depthwise::packing_of(layer));
    Program program = depthwise::sized_program(frame, "portable/depthwise_window.cl", tile.lanes,
                                               tile.lanes, device);
    program.define({{"COLUMNS", tile.columns},
                    {"ROWS", tile.rows},
                    {"AHEAD", tile.ahead},
                    {"GROUP_CHANNELS", conv.group_inputs()}});
    const bool loads_words = tile.lanes * size_of(layer.input().dtype) >= 4;
    if (loads_words && !depthwise::is_planar(layer) &&
        streamed_tensor(layer, device) == Streamed::input)
      program.define("STREAMS_INPUT", 1);

    const Pass& pass = frame.passes().front();
    const int64_t channels = conv.output_channels;
    const int64_t inputs = conv.group_inputs();
    Tensor weights(DType::float32, {conv.taps(), inputs, channels});
    for (int64_t i = 0; i < weights.size(); ++i) {
      const int64_t term = i / channels;
      weights.set(i, frame.weight(i % channels, pass.taps[term / inputs], term % inputs));
    }
    Plan& plan = frame.plan();
    const PlacedEpilogue epilogue = frame.epilogue().place(plan, blocked_order(1, channels, 1));
    plan.launches.push_back(
        launch_items(program, "convolve_depthwise", item_count(conv, tile), device,
                     frame.arguments(plan.add_constant(weights), epilogue, pass.geometry)));
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& portable_depthwise_window() {
  static const PortableDepthwiseWindow variant;
  return variant;
}

}  // namespace convrun

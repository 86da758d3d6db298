#include <algorithm>

#include "core/integers.h"
#include "variants/common/dots.h"
#include "variants/common/program.h"
#include "variants/depthwise/line_tile.h"

namespace convrun {
namespace {

using depthwise::LineTile;
using depthwise::TiledAxis;

// The kernel unrolls every cell under a tile, whether or not a tap falls on it.
constexpr int64_t kLongestLineStride = 4;
// The work-items that read a run of memory together.
constexpr int64_t kRunItems = 32;

// [plane][row][weight][channel], and for dots [tap] after that.
Tensor line_weights(const ConvolutionFrame& frame, const LineTile& tile) {
  const Convolution& conv = *frame.layer().convolution();
  const int64_t width = conv.axes[2].kernel;
  const int64_t parts = tile.dots ? depthwise::kTapsPerDot : 1;
  const DType dtype = tile.dots                              ? DType::int8
                      : is_8bit(frame.layer().input().dtype) ? DType::int32
                                                             : DType::float32;
  Tensor weights(dtype, {conv.taps() / width, tile.weights_for(width), conv.groups, parts});
  for (int64_t tap = 0; tap < conv.taps(); ++tap) {
    const int64_t weight = tap / width * tile.weights_for(width) + tap % width / parts;
    for (int64_t channel = 0; channel < conv.groups; ++channel) {
      weights.set((weight * conv.groups + channel) * parts + tap % width % parts,
                  frame.weight(channel, frame.passes().front().taps[tap], 0));
    }
  }
  return weights;
}

class PortableDepthwiseLines : public depthwise::SizedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_depthwise_lines"; }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_small_groups(layer, 1)) return objection;
    const TiledAxis y(layer.convolution()->axes[1]);
    const TiledAxis x(layer.convolution()->axes[2]);
    if (std::max({y.stride, y.step(), x.stride, x.step()}) <= kLongestLineStride) return {};
    return formatted("it takes strides up to {}, and longer dilations only with a stride of 1",
                     kLongestLineStride);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    return depthwise::line_offers(layer, device);
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const LineTile tile = depthwise::line_tile_of(tuning);
    const Convolution& conv = *layer.convolution();
    const TiledAxis y(conv.axes[1]);
    const TiledAxis x(conv.axes[2]);
    const int64_t planes = depthwise::is_planar(layer) ? conv.groups : 1;
    const int64_t vectors = conv.groups / planes / tile.lanes;
    const int64_t run = vectors % kRunItems == 0 ? kRunItems : vectors;
    const int64_t sharers = std::max<int64_t>(plain_work_group_size(device) / run, 1);
    // Dots take signed bytes.
    const int64_t sign_flip = layer.input().dtype == DType::uint8 ? 128 : 0;

    ConvolutionFrame frame(layer, device, depthwise::packing_of(layer));
    Program program =
        depthwise::sized_program(frame, "portable/depthwise_lines.cl", tile.lanes, 1, device);
    program.define({{"ROWS", tile.rows},
                    {"COLUMNS", tile.columns},
                    {"BAND", tile.band},
                    {"SEGMENT", tile.segment},
                    {"GAP_Y", y.gap},
                    {"GAP_X", x.gap},
                    {"TILES_Y", y.tiles(tile.rows)},
                    {"TILES_X", x.tiles(tile.columns)},
                    {"RUN", run},
                    {"SHARERS", sharers},
                    {"SIGN_FLIP", sign_flip}});
    define_dots(program, tile.dots, device);

    Plan& plan = frame.plan();
    const Pass& pass = frame.passes().front();
    const std::vector<int64_t> order = blocked_order(1, conv.groups, 1);
    const PlacedEpilogue epilogue = frame.epilogue().place(
        plan, order,
        tile.dots ? frame.zero_point_corrections(pass, order, -sign_flip) : std::vector<int64_t>());
    const BufferRef weights = plan.add_constant(line_weights(frame, tile));
    plan.launches.push_back(launch_items(
        program, "convolve_lines", round_up(tile.count(conv) * planes, sharers) * vectors, device,
        frame.arguments(weights, epilogue, pass.geometry)));
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& portable_depthwise_lines() {
  static const PortableDepthwiseLines variant;
  return variant;
}

}  // namespace convrun

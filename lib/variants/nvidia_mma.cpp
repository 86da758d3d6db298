#include <algorithm>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/gemm.h"
#include "variants/common/tensor_cores.h"

namespace convrun {
namespace {

constexpr int64_t kStepBytes = 64;
constexpr int64_t kPieceBytes = 16;
constexpr int64_t kNarrowestTile = 32;

struct WarpTile {
  int64_t pixels, channels, warp_pixels, warp_channels;

  [[nodiscard]] int64_t items() const {
    return 32 * pixels / warp_pixels * (channels / warp_channels);
  }
  [[nodiscard]] int64_t stages() const {
    constexpr int64_t kReportedLocalBytes = 48 << 10;  // by every NVIDIA card
    constexpr int64_t kMostStages = 5;                 // more hide no further latency
    return std::min(kReportedLocalBytes / ((pixels + channels) * kStepBytes), kMostStages);
  }
};

constexpr std::array<WarpTile, 6> kWarpTiles{{{128, 128, 64, 64},
                                              {128, 128, 64, 32},
                                              {128, 64, 64, 32},
                                              {64, 64, 32, 32},
                                              {128, 32, 32, 32},
                                              {32, 32, 16, 32}}};

int64_t mma_steps(const Pass& pass, int64_t planes, DType dtype) {
  return ceil_div(planes * std::ssize(pass.taps) * pass.geometry.group_inputs * size_of(dtype),
                  kStepBytes);
}

// Clock cycles. A step is bound by the tensor cores, by local memory or by its copies' latency.
double mma_cycles(const Geometry& geometry, int64_t steps, const WarpTile& shape,
                  const GemmTile& tile, const DeviceInfo& device) {
  constexpr double kSumsPerCycle = 80;        // that the tensor cores take one step further
  constexpr double kLocalRowsPerCycle = 2;    // of 64 bytes
  constexpr double kCopyLatencyCycles = 250;  // that the stages leave uncovered
  constexpr int64_t kFillingSteps = 3;        // before the first product, and for the epilogue
  // Measured on an H100, over what the terms above give: rows are worked out and stored slowly.
  constexpr double kOverrun = 1.25;
  constexpr double kStartCycles = 2000;
  const auto sums = static_cast<double>(shape.pixels * shape.channels);
  const double local_rows = static_cast<double>(shape.pixels + shape.channels) +
                            sums / static_cast<double>(shape.warp_pixels) +
                            sums / static_cast<double>(shape.warp_channels);
  const double step_work = sums / kSumsPerCycle + local_rows / kLocalRowsPerCycle;
  const int64_t per_unit = ceil_div(tile_count(geometry, tile), device.compute_units);
  const double turn =
      std::max(static_cast<double>(per_unit) * step_work, kCopyLatencyCycles + step_work);
  const auto turns = static_cast<double>(ceil_div(steps, tile.splits) + kFillingSteps);
  return kStartCycles + kOverrun * (turns * turn + split_cycles(geometry, tile, device));
}

// Channel 8q + 2j + e of every 32 goes to column 2q + e of the j-th 8-column block.
int64_t row_of_channel(int64_t channel) {
  return channel / 32 * 32 + channel % 8 / 2 * 8 + channel % 32 / 8 * 2 + channel % 2;
}

Tensor pack_fragments(const TensorCoreWeights& weights, const Pass& pass,
                      const std::vector<int64_t>& order, int64_t block, int64_t steps) {
  const int64_t step = kStepBytes / size_of(weights.dtype());
  const int64_t piece = kPieceBytes / size_of(weights.dtype());
  Tensor packed(weights.dtype(), {std::ssize(order), steps, step});
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    const int64_t row = row_of_channel(column % block);
    const int64_t start = (column / block * steps * block + row) * step;
    const int64_t swizzle = row / 2 % 4 * piece;
    int64_t k = 0;
    for (int64_t plane = 0; plane < weights.planes(); ++plane) {
      for (const Tap& tap : pass.taps) {
        for (int64_t input = 0; input < pass.geometry.group_inputs; ++input, ++k) {
          packed.set(start + k / step * block * step + (k % step ^ swizzle),
                     weights.at(plane, order[column], tap, input));
        }
      }
    }
  }
  return packed;
}

class NvidiaMma : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "nvidia_mma"; }
  [[nodiscard]] bool is_portable() const override { return false; }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_ampere(device);
  }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_tensor_core_type(layer)) return objection;
    return needs_small_window(layer);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    const ChannelPacking packing = tensor_core_packing(layer, kNarrowestTile);
    const std::vector<Pass> passes = packed_passes(layer, packing);
    const int64_t steps =
        mma_steps(typical_pass(passes), most_weight_planes(layer), layer.input().dtype);
    std::vector<Offer> offers;
    for (const WarpTile& shape : kWarpTiles) {
      GemmTile tile{shape.pixels, shape.channels, 1};
      for (const int64_t splits : split_choices(passes, tile, steps, device)) {
        tile.splits = splits;
        const double cycles = static_cast<double>(passes.size()) *
                              mma_cycles(typical_pass(passes).geometry, steps, shape, tile, device);
        offers.push_back(
            {{{"pixels", shape.pixels},
              {"channels", shape.channels},
              {"warp_pixels", shape.warp_pixels},
              {"warp_channels", shape.warp_channels},
              {"splits", splits}},
             framed_us(layer, device, packing, std::ssize(passes), cycles_us(cycles, device))});
      }
    }
    return cheapest_first(std::move(offers));
  }

  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    return frame_takes_views(layer, tensor_core_packing(layer, kNarrowestTile));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const WarpTile shape{tuning.at("pixels"), tuning.at("channels"), tuning.at("warp_pixels"),
                         tuning.at("warp_channels")};
    const GemmTile tile{shape.pixels, shape.channels, tuning.at("splits")};
    const DType dtype = layer.input().dtype;
    const ChannelPacking packing = tensor_core_packing(layer, kNarrowestTile);
    ConvolutionFrame frame(layer, device, packing);
    Program program = frame.program("nvidia/mma.cl", 8);
    define_tile(program, tile);
    program.define("WARP_PIXELS", shape.warp_pixels);
    program.define("WARP_CHANNELS", shape.warp_channels);
    program.define("STAGES", shape.stages());
    program.define("SIGNED_INPUT", dtype == DType::int8 ? 1 : 0);
    if (is_float(dtype) && packing.merged_groups > 1) {
      program.define({{"OWN_INPUTS", layer.convolution()->group_inputs()},
                      {"OWN_OUTPUTS", layer.convolution()->group_outputs()}});
    }

    Plan& plan = frame.plan();
    const TensorCoreWeights weights(frame);
    const int64_t piece = kPieceBytes / size_of(dtype);
    const BufferRef padding = frame.add_padding(piece);
    for (const Pass& pass : frame.passes()) {
      const Geometry& geometry = pass.geometry;
      const auto order = blocked_order(geometry.groups, geometry.group_outputs, tile.channels);
      const int64_t steps = mma_steps(pass, weights.planes(), dtype);
      std::vector<Tap> taps;
      for (int64_t plane = 0; plane < weights.planes(); ++plane) {
        taps.insert(taps.end(), pass.taps.begin(), pass.taps.end());
      }
      const BufferRef table =
          plan.add_constant(piece_table(geometry, taps, piece, kStepBytes / kPieceBytes));
      const BufferRef packed =
          plan.add_constant(pack_fragments(weights, pass, order, tile.channels, steps));
      add_gemm(
          frame, device, geometry, tile, packed,
          frame.epilogue().place(plan, order, frame.zero_point_corrections(pass, order)),
          {program, "convolve_mma", 0, shape.items(), {table, by_value(wrap32(steps)), padding}});
    }
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& nvidia_mma() {
  static const NvidiaMma variant;
  return variant;
}

}  // namespace convrun

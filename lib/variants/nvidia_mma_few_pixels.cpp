// The host's half of kernels/nvidia/few_pixels.cl.

#include <algorithm>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/tensor_cores.h"

namespace convrun {
namespace {

constexpr int64_t kSharedStepBytes = 64;
constexpr ChannelPacking kWholeVectors{.whole_vectors = true};

// A tile, and how its warps share K. Each takes `batches` times `at_once` steps.
struct SharedTile {
  int64_t pixels, channels, warps;
  int64_t batches = 0, at_once = 0;

  [[nodiscard]] int64_t steps() const { return warps * batches * at_once; }
  [[nodiscard]] int64_t count(const Geometry& g) const {
    return ceil_div(g.pixels, pixels) * ceil_div(g.group_outputs, channels);
  }
};

// Nothing where it does not fit the registers or local memory, or leaves a warp idle.
std::optional<SharedTile> share_steps(SharedTile tile, const Pass& pass, DType dtype) {
  constexpr int64_t kSchedulerRegisters = 512;  // of each lane; a multiprocessor has four
  constexpr int64_t kMostItemRegisters = 200;
  constexpr int64_t kOtherRegisters = 32;
  constexpr int64_t kLocalBytes = 96 << 10;
  const int64_t steps = ceil_div(
      std::ssize(pass.taps) * pass.geometry.group_inputs * size_of(dtype), kSharedStepBytes);
  const int64_t own_steps = ceil_div(steps, tile.warps);
  const int64_t registers =
      std::min(kSchedulerRegisters / ceil_div(tile.warps, 4), kMostItemRegisters) -
      kOtherRegisters - tile.pixels * tile.channels / kWarpItems;
  const int64_t in_flight = registers / ((tile.pixels + tile.channels) / 2);
  if (in_flight < 1 || ceil_div(steps, own_steps) < tile.warps ||
      tile.warps * tile.pixels * (tile.channels + 8) * 4 > kLocalBytes) {
    return std::nullopt;
  }
  tile.at_once = even_part(own_steps, in_flight);
  tile.batches = ceil_div(own_steps, tile.at_once);
  return tile;
}

// Fitted to times on an H100.
double shared_tile_cycles(const Geometry& g, const SharedTile& tile, const DeviceInfo& device) {
  constexpr double kLatency = 600;
  constexpr double kStart = 400;
  constexpr double kPixelStart = 20;
  // Of a step. A pixel's bytes are half a cache line, and the channels' lie side by side.
  constexpr double kPixel = 1.7;
  constexpr double kChannel = 0.8;
  constexpr double kSumsPerCycle = 24;  // through local memory
  const double loading =
      kStart + kPixelStart * real(tile.pixels) +
      real(tile.steps()) * (kPixel * real(tile.pixels) + kChannel * real(tile.channels));
  const double adding = real(tile.warps * tile.pixels * tile.channels) / kSumsPerCycle;
  return real(ceil_div(tile.count(g), device.compute_units)) *
         (real(tile.batches) * kLatency + loading + adding);
}

// As an initialiser of its structure.
std::string spelt_geometry(const Geometry& g) {
  const auto axis = [](const PassAxis& a) {
    return formatted("{{{}, {}, {}, {}, {}, {}}}", a.input, a.output, a.taps, a.stride, a.dilation,
                     a.pad);
  };
  return formatted(
      "{}, {}, {}, {}, {}", g.pixels, axis(g.z), axis(g.y), axis(g.x),
      join(std::vector<int64_t>{g.scattered, g.groups, g.group_inputs, g.group_outputs,
                                g.input_flip, g.input_zero, g.input_pitch, g.output_pitch,
                                g.operand_pitch, g.input_start, g.output_start, g.operand_start}));
}

Tensor pack_steps(const TensorCoreWeights& weights, const Pass& pass,
                  const std::vector<int64_t>& order, const SharedTile& tile) {
  const int64_t step = kSharedStepBytes / size_of(weights.dtype());
  Tensor packed(weights.dtype(), {std::ssize(order), tile.steps(), step});
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    const int64_t row = i / tile.channels * tile.steps() * tile.channels + i % tile.channels;
    int64_t k = 0;
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < pass.geometry.group_inputs; ++input, ++k) {
        packed.set((row + k / step * tile.channels) * step + k % step,
                   weights.at(0, order[i], tap, input));
      }
    }
  }
  return packed;
}

class NvidiaMmaFewPixels : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "nvidia_mma_few_pixels"; }
  [[nodiscard]] bool is_portable() const override { return false; }
  [[nodiscard]] std::vector<DType> types() const override {
    return {DType::float16, DType::bfloat16, DType::uint8, DType::int8};
  }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_hopper(device);
  }
  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    return frame_takes_views(layer, kWholeVectors);
  }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    constexpr int64_t kMostPixels = 1 << 16;
    if (Objection objection = needs_convolution(layer)) return objection;
    const Convolution& conv = *layer.convolution();
    if (conv.groups > 1 || conv.kind == ConvolutionKind::transposed)
      return "it takes forward layers of one group";
    if (conv.batch * conv.output_pixels() > kMostPixels)
      return formatted("it takes up to {} pixels", kMostPixels);
    if (most_weight_planes(layer) > 1) return "its 8-bit weights must fit int8";
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    constexpr int64_t kMostWarps = 18;
    const Pass pass = packed_passes(layer, kWholeVectors).front();
    std::vector<Offer> offers;
    for (const int64_t pixels : {16, 32, 48}) {
      for (const int64_t channels : {8, 16, 32, 64}) {
        for (int64_t warps = 1; warps <= kMostWarps; ++warps) {
          const auto tile = share_steps({pixels, channels, warps}, pass, layer.input().dtype);
          if (!tile) continue;
          const double us = cycles_us(shared_tile_cycles(pass.geometry, *tile, device), device);
          offers.push_back({{{"pixels", pixels}, {"channels", channels}, {"warps", warps}},
                            framed_us(layer, device, kWholeVectors, 1, us)});
        }
      }
    }
    return cheapest_first(std::move(offers));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    ConvolutionFrame frame(layer, device, kWholeVectors);
    const Pass& pass = frame.passes().front();
    const Geometry& g = pass.geometry;
    const SharedTile tile =
        share_steps({tuning.at("pixels"), tuning.at("channels"), tuning.at("warps")}, pass,
                    layer.input().dtype)
            .value();
    Program program = frame.program("nvidia/few_pixels.cl", 2);
    program.needs_sm_90a = true;
    frame.epilogue().specialise(program);
    program.define("GEOMETRY", spelt_geometry(g));
    program.define({{"TILE_PIXELS", tile.pixels},
                    {"TILE_CHANNELS", tile.channels},
                    {"CHANNEL_TILES", ceil_div(g.group_outputs, tile.channels)},
                    {"WARPS", tile.warps},
                    {"BATCHES", tile.batches},
                    {"AT_ONCE", tile.at_once},
                    {"SIGNED_INPUT", layer.input().dtype == DType::int8}});

    Plan& plan = frame.plan();
    const std::vector<int64_t> order = blocked_order(1, g.group_outputs, tile.channels);
    const BufferRef weights =
        plan.add_constant(pack_steps(TensorCoreWeights(frame), pass, order, tile));
    const PlacedEpilogue epilogue =
        frame.epilogue().place(plan, order, frame.zero_point_corrections(pass, order));
    plan.launches.push_back({program, "convolve_few_pixels", tile.count(g), kWarpItems * tile.warps,
                             frame.arguments(weights, epilogue, g)});
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& nvidia_mma_few_pixels() {
  static const NvidiaMmaFewPixels variant;
  return variant;
}

}  // namespace convrun

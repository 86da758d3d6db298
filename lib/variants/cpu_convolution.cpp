#include <algorithm>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/register_tile.h"
#include "variants/cpu/staged_input.h"

namespace convrun {
namespace {

// Neighbouring elements of a window, as the kernel reads them.
struct Run {
  int32_t offset = 0;
  int32_t length = 0;
  int32_t flushes = 0;
  int32_t unused = 0;
};

// Taps that touch in memory share a run. The sums are flushed within every `most` products.
std::vector<Run> runs_of(const Geometry& geometry, const std::vector<Tap>& taps, int64_t most) {
  std::vector<Run> runs;
  int64_t products = 0;
  for (const Tap& tap : taps) {
    const int32_t start =
        ((tap.z * geometry.y.input + tap.y) * geometry.x.input + tap.x) * geometry.input_pitch;
    for (int32_t offset = start; offset < start + geometry.group_inputs; ++offset) {
      if (products % most == 0 || runs.back().offset + runs.back().length != offset)
        runs.push_back({.offset = offset});
      ++runs.back().length;
      if (++products % most == 0) runs.back().flushes = 1;
    }
  }
  runs.back().flushes = 1;
  return runs;
}

// Whole tiles: enough to repay fetching the weights, and few enough to give every core work.
int64_t strip_pixels(int64_t pixels, int64_t tile, int64_t blocks, const DeviceInfo& device) {
  constexpr int64_t kMostTiles = 16;
  constexpr int64_t kItemsPerCore = 8;
  const int64_t tiles = ceil_div(pixels, tile);
  const int64_t strips =
      std::max(ceil_div(tiles, kMostTiles), ceil_div(kItemsPerCore * device.compute_units, blocks));
  return ceil_div(tiles, strips) * tile;
}

// As blocked_weights(), in the input's width, with each block's zero points before it.
Tensor narrow_weights(const ConvolutionFrame& frame, const Pass& pass,
                      const std::vector<int64_t>& order, int64_t block) {
  const Convolution& conv = *frame.layer().convolution();
  const bool is_bytes = is_8bit(conv.weights.dtype());
  const int64_t rows = 1 + std::ssize(pass.taps) * conv.group_inputs();
  Tensor packed(is_bytes ? DType::uint8 : conv.weights.dtype(), {std::ssize(order), rows});
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    const int64_t channel = order[column];
    if (channel < 0) continue;
    const auto zero = static_cast<double>(is_bytes ? conv.weight_quantization[channel].zero_point -
                                                         range_of(conv.weights.dtype()).low
                                                   : 0);
    int64_t place = column / block * block * rows + column % block;
    packed.set(place, zero);
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < conv.group_inputs(); ++input) {
        packed.set(place += block, frame.weight(channel, tap, input) + zero);
      }
    }
  }
  return packed;
}

class CpuConvolution : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "cpu_convolution"; }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_cpu(device);
  }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    const StagedSize staged = staged_size(layer);
    if (staged.window_rows >= 0x1p28) return "the rows under a window have 2^28 elements or more";
    if (staged.whole > 8 * static_cast<double>(layer.input().size()) + 0x1p22)
      return "its copy of the input would be nearly all padding";
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    // Twelve sums, two weights and an input fit the sixteen registers of AVX2.
    std::vector<Tuning> tiles{register_tile(6, 2, 8), register_tile(8, 1, 8),
                              register_tile(4, 3, 8), register_tile(6, 2, 16),
                              register_tile(6, 4, 16)};
    if (layer.convolution()->group_outputs() <= 8) std::swap(tiles[0], tiles[1]);
    constexpr double kProductsPerCycle = 13;  // of the 16 that two units of 8 lanes could make
    const double cycles = padded_products(layer, tiles[0].at("channels")) / kProductsPerCycle /
                          static_cast<double>(device.compute_units);
    return offers_alike(tiles, framed_us(layer, device, {}, 1, cycles_us(cycles, device)));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const Convolution& conv = *layer.convolution();
    const int64_t block = tuning.at("channels");
    ConvolutionFrame frame(layer, device);
    Plan& plan = frame.plan();
    // What a copy in floats may take, so that memory stays in proportion to the tensors.
    const int64_t most_floats = std::min<int64_t>(device.max_buffer_bytes, 32 << 20) / 4;
    const bool is_narrow = size_of(conv.weights.dtype()) < 4 && conv.weights.size() > most_floats;
    Program program = register_tile_program(frame, "cpu/convolution.cl", tuning);
    program.define("NARROW_WEIGHTS", is_narrow ? 1 : 0);
    StagedInput input(frame, program, std::min(most_floats, device.scratch_allowance / 4));
    const std::vector<int64_t> order = blocked_order(conv.groups, conv.group_outputs(), block);
    const int64_t blocks = std::ssize(order) / block;
    const PlacedEpilogue epilogue = frame.epilogue().place(plan, order);
    for (const Pass& pass : frame.passes()) {
      Geometry geometry = input.seen_by(pass);
      const int64_t depth = std::ssize(pass.taps) * conv.group_inputs();
      const std::vector<Run> runs =
          runs_of(geometry, pass.taps, is_float(layer.input().dtype) ? depth : kExactByteProducts);
      const BufferRef run_table = plan.add_constant(runs);
      const BufferRef weights =
          plan.add_constant(is_narrow ? narrow_weights(frame, pass, order, block)
                                      : blocked_weights(frame, pass, order, block, DType::float32));
      for (const Slab& slab : input.slabs_of(geometry)) {
        const int64_t skipped = input.stage(slab);
        const int64_t pixels = slab.end_pixel - slab.first_pixel;
        const int64_t strip = strip_pixels(pixels, tuning.at("pixels"), blocks, device);
        geometry.pixels = slab.end_pixel;
        std::vector<Argument> arguments = frame.arguments(
            weights, epilogue, geometry,
            {run_table, by_value(wrap32(std::ssize(runs))), by_value(wrap32(depth)),
             by_value(wrap32(strip)), by_value(slab.first_pixel), by_value(skipped)});
        arguments.front() = input.buffer();
        plan.launches.push_back(
            {input.program(), "convolve_strip", ceil_div(pixels, strip) * blocks, 1, arguments});
      }
    }
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& cpu_convolution() {
  static const CpuConvolution variant;
  return variant;
}

}  // namespace convrun

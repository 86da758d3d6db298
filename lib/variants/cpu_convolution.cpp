#include <algorithm>
#include <array>

#include "core/integers.h"
#include "variants/common/register_tile.h"

namespace convrun {
namespace {

constexpr std::array kAxes{&Geometry::z, &Geometry::y, &Geometry::x};

// Neighbouring elements of a window, as the kernel reads them.
struct Run {
  int32_t offset = 0;
  int32_t length = 0;
  int32_t flushes = 0;
  int32_t unused = 0;
};

// The input with the padding that every pass reads, as the output of a convolution of one tap.
struct Staging {
  Geometry geometry;
  double elements;
};

Staging staging_for(const Convolution& conv, const std::vector<Pass>& passes) {
  Staging staging{passes.front().geometry, static_cast<double>(conv.batch * conv.input_channels)};
  for (const auto axis : kAxes) {
    PassAxis& own = staging.geometry.*axis;
    int64_t before = 0;
    int64_t end = own.input;
    for (const Pass& pass : passes) {
      const PassAxis& read = pass.geometry.*axis;
      before = std::max<int64_t>(before, read.pad);
      end = std::max(end, int64_t{read.output - 1} * read.stride +
                              int64_t{read.taps - 1} * read.dilation + 1 - read.pad);
    }
    own.output = wrap32(before + end);
    own.stride = 1;
    own.pad = wrap32(before);
    staging.elements *= static_cast<double>(before + end);
  }
  return staging;
}

// Adds the launch that converts and pads, unless the input needs neither.
BufferRef add_staged_input(ConvolutionFrame& frame, const Program& program,
                           const Staging& staging) {
  const TensorInfo& input = frame.layer().input();
  const auto elements = static_cast<int64_t>(staging.elements);
  if (input.dtype == DType::float32 && elements == input.size()) return frame.input();
  const Geometry& geometry = staging.geometry;
  const BufferRef staged = frame.plan().add_scratch(elements * size_of(DType::float32));
  const int64_t rows = frame.layer().convolution()->batch * geometry.z.output * geometry.y.output;
  frame.plan().launches.push_back(
      {program, "stage_input", rows, 1, {frame.input(), staged, by_value(geometry)}});
  return staged;
}

Geometry on_staged_input(Geometry geometry, const Staging& staging) {
  for (const auto axis : kAxes) {
    (geometry.*axis).input = (staging.geometry.*axis).output;
    (geometry.*axis).pad -= (staging.geometry.*axis).pad;
  }
  return geometry;
}

// Taps that touch in memory share a run. The sums are flushed within every `most` products.
std::vector<Run> runs_of(const Geometry& geometry, const std::vector<Tap>& taps, int64_t most) {
  std::vector<Run> runs;
  int64_t products = 0;
  for (const Tap& tap : taps) {
    const int32_t start = ((tap.z * geometry.y.input + tap.y) * geometry.x.input + tap.x) *
                          geometry.groups * geometry.group_inputs;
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

class CpuConvolution : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "cpu_convolution"; }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_cpu(device);
  }
  [[nodiscard]] Objection cannot_serve(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    const double staged = staging_for(*layer.convolution(), passes_of(layer)).elements;
    if (staged >= 0x1p29) return "its padded copy of the input would pass 2 GiB";
    if (staged > 8 * static_cast<double>(layer.input().size()) + 0x1p22)
      return "its copy of the input would be nearly all padding";
    return {};
  }
  [[nodiscard]] Objection drawback(const Layer& layer,
                                   const DeviceInfo& /*device*/) const override {
    const Convolution& conv = *layer.convolution();
    if (conv.groups > 1 && conv.group_inputs() == 1 && conv.group_outputs() < 8)
      return "a group has too few outputs for a vector";
    return {};
  }

  [[nodiscard]] std::vector<Tuning> candidates(const Layer& layer,
                                               const DeviceInfo& device) const override {
    const double staged = staging_for(*layer.convolution(), passes_of(layer)).elements;
    if (staged * sizeof(float) > static_cast<double>(device.max_buffer_bytes)) return {};
    // Twelve sums, two weights and an input fit the sixteen registers of AVX2.
    std::vector<Tuning> tiles{register_tile(6, 2, 8), register_tile(8, 1, 8),
                              register_tile(4, 3, 8), register_tile(6, 2, 16),
                              register_tile(6, 4, 16)};
    if (layer.convolution()->group_outputs() <= 8) std::swap(tiles[0], tiles[1]);
    return tiles;
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const Convolution& conv = *layer.convolution();
    const int64_t block = tuning.at("channels");
    ConvolutionFrame frame(layer, device);
    Plan& plan = frame.plan();
    const Program program = register_tile_program(frame, "cpu/convolution.cl", tuning);
    const Staging staging = staging_for(conv, frame.passes());
    const BufferRef input = add_staged_input(frame, program, staging);
    const std::vector<int64_t> order = blocked_order(conv.groups, conv.group_outputs(), block);
    const int64_t blocks = std::ssize(order) / block;
    const PlacedEpilogue epilogue = frame.epilogue().place(plan, order);
    for (const Pass& pass : frame.passes()) {
      const Geometry geometry = on_staged_input(pass.geometry, staging);
      const int64_t depth = std::ssize(pass.taps) * conv.group_inputs();
      const std::vector<Run> runs =
          runs_of(geometry, pass.taps, is_float(layer.input().dtype) ? depth : kExactByteProducts);
      const int64_t strip = strip_pixels(geometry.pixels, tuning.at("pixels"), blocks, device);
      const BufferRef weights =
          plan.add_constant(blocked_weights(frame, pass, order, block, DType::float32));
      plan.launches.push_back(
          {program,
           "convolve_strip",
           ceil_div(geometry.pixels, strip) * blocks,
           1,
           {input, weights, epilogue.constants, frame.output(), by_value(geometry),
            by_value(epilogue.argument), plan.add_constant(runs),
            by_value(wrap32(std::ssize(runs))), by_value(wrap32(depth)), by_value(wrap32(strip))}});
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

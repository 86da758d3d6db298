#include <algorithm>

#include "core/integers.h"
#include "cpu/arguments.h"
#include "variants/common/cost.h"
#include "variants/common/register_tile.h"
#include "variants/cpu/staged_input.h"

namespace convrun {
namespace {

// Whole tiles: enough to repay fetching the weights, and few enough to give every core work.
int64_t strip_pixels(int64_t pixels, int64_t tile, int64_t blocks, const DeviceInfo& device) {
  constexpr int64_t kMostTiles = 16;
  constexpr int64_t kItemsPerCore = 8;
  const int64_t tiles = ceil_div(pixels, tile);
  const int64_t strips =
      std::max(ceil_div(tiles, kMostTiles), ceil_div(kItemsPerCore * device.compute_units, blocks));
  return ceil_div(tiles, strips) * tile;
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
    // 24 sums, four weights and an input fit AVX-512's 32 registers, and 12 sums AVX2's sixteen.
    std::vector<Tuning> tiles{register_tile(6, 2, 8), register_tile(6, 4, 16),
                              register_tile(8, 1, 8), register_tile(4, 3, 8),
                              register_tile(6, 2, 16)};
    const size_t best = layer.convolution()->group_outputs() <= 8 ? 2
                        : cpu_lanes(device) == 16                 ? 1
                                                                  : 0;
    std::swap(tiles[0], tiles[best]);
    constexpr double kTermsPerCycle = 13;  // of the 16 that two units of 8 lanes could take
    // At worst, each tap's inputs are padded to whole terms.
    const int64_t inputs = layer.convolution()->group_inputs();
    const double terms = padded_products(layer, tiles[0].at("lanes")) / real(inputs) *
                         real(ceil_div(inputs, cells_in_term(terms_for(layer, device))));
    const double cycles = terms / kTermsPerCycle / static_cast<double>(device.compute_units);
    return offers_alike(tiles, framed_us(layer, device, {}, 1, cycles_us(cycles, device)));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const Convolution& conv = *layer.convolution();
    const int64_t block = tuning.at("channels");
    const int64_t lanes = tuning.at("lanes");
    ConvolutionFrame frame(layer, device);
    Plan& plan = frame.plan();
    // What a wider copy may take, so that memory stays in proportion to the tensors.
    const int64_t most_bytes = std::min<int64_t>(device.max_buffer_bytes, 32 << 20);
    Terms terms = terms_for(layer, device);
    const int64_t cell_bytes = size_of(cell_type(terms));
    const bool is_narrow =
        size_of(conv.weights.dtype()) < cell_bytes && conv.weights.size() * cell_bytes > most_bytes;
    if (is_narrow) terms = Terms::one_float;
    Program program = register_tile_program(frame, "cpu/convolution.cl", tuning);
    program.define("NARROW_WEIGHTS", is_narrow ? 1 : 0);
    define_terms(program, terms, device);
    StagedInput input(frame, program, terms, std::min(most_bytes, device.scratch_allowance));
    const std::vector<int64_t> order = blocked_order(conv.groups, conv.group_outputs(), lanes);
    const int64_t blocks = conv.groups * ceil_div(conv.group_outputs(), block);
    const BufferRef padding = frame.add_padding(input.meets_padding() ? conv.group_inputs() : 1);
    for (const Pass& pass : frame.passes()) {
      Geometry geometry = input.seen_by(pass);
      const WindowTerms window =
          window_terms(layer, geometry, pass.taps, terms, input.meets_padding());
      const PackedTerms packed = packed_terms(layer, window, terms, block, lanes, is_narrow);
      const PlacedEpilogue epilogue = frame.epilogue().place(plan, order, packed.corrections);
      const BufferRef runs = plan.add_constant(window.runs);
      const BufferRef weights = plan.add_constant(packed.weights);
      for (const Slab& slab : input.slabs_of(geometry)) {
        const int64_t pixels = slab.end_pixel - slab.first_pixel;
        const int64_t strip = strip_pixels(pixels, tuning.at("pixels"), blocks, device);
        // Each core should read only its share of the larger operand.
        const Strips strips{slab.first_pixel,
                            ceil_div(pixels, strip),
                            input.stage(slab),
                            wrap32(strip),
                            wrap32(std::ssize(window.runs)),
                            wrap32(std::ssize(window.weights) / cells_in_term(terms)),
                            input.meets_padding() ? 1 : 0,
                            conv.weights.size() > layer.input().size() ? 1 : 0,
                            0};
        geometry.pixels = slab.end_pixel;
        std::vector<Argument> arguments =
            frame.arguments(weights, epilogue, geometry, {runs, padding, by_value(strips)});
        arguments.front() = input.buffer();
        plan.launches.push_back(
            {input.program(), "convolve_strip", strips.count * blocks, 1, arguments});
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

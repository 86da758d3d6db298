#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/dots.h"
#include "variants/common/gemm.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

struct ItemTile {
  int64_t pixels, channels, item_pixels, item_channels, step;

  [[nodiscard]] int64_t items() const { return pixels / item_pixels * (channels / item_channels); }
  [[nodiscard]] int64_t local_bytes() const { return 2 * step * (pixels + 4 + channels) * 4; }
};

constexpr std::array<ItemTile, 13> kShapes{{{128, 128, 8, 8, 16},
                                            {128, 128, 8, 8, 8},
                                            {128, 64, 8, 8, 16},
                                            {128, 64, 8, 8, 8},
                                            {64, 64, 8, 8, 16},
                                            {64, 128, 8, 8, 16},
                                            {64, 64, 8, 8, 8},
                                            {64, 64, 8, 4, 16},
                                            {128, 32, 8, 4, 16},
                                            {64, 32, 4, 4, 16},
                                            {32, 64, 4, 4, 16},
                                            {32, 32, 4, 4, 16},
                                            {128, 16, 4, 4, 16}}};

int64_t steps_of(const Pass& pass, int64_t step) {
  return ceil_div(std::ssize(pass.taps) * pass.geometry.group_inputs, step);
}

// Clock cycles on a compute unit of 128 lanes. A step is bound by its arithmetic where enough
// work-groups share the unit, and by the latency of its fetches where few do.
double tiled_cycles(const Pass& pass, const ItemTile& shape, const GemmTile& tile,
                    const DeviceInfo& device) {
  constexpr double kUnitLanes = 128;
  constexpr int64_t kUnitRegisters = 65536;
  constexpr int64_t kSchedulers = 4;  // among which a unit's warps are dealt
  constexpr double kFetchLatency = 400;
  constexpr double kLocalReadsPerStep = 16;  // in instructions, which a work-item's sums share
  constexpr double kBarrierCyclesPerItem = 1.2;
  constexpr double kLoneWarpSlowdown =
      1.15;                               // one that has its scheduler to itself issues less often
  constexpr double kEpilogueTerms = 16;   // it takes as long as so many terms of K
  constexpr double kMeasuredShare = 0.8;  // of what these terms give, on an H100

  const double sums = real(shape.item_pixels * shape.item_channels);
  // In instructions for each input. Fetching single channels takes many registers, the more the
  // longer the step.
  const double fetch_cost = pass.geometry.group_inputs % 4 == 0 ? 8 : 4 + 1.5 * real(shape.step);
  const double step_work =
      real(shape.step * shape.pixels) / kUnitLanes *
          (real(shape.channels) * (1 + kLocalReadsPerStep / sums) + fetch_cost) +
      real(shape.items()) * kBarrierCyclesPerItem;
  const int64_t item_registers = sums > 32 ? 160 : 96;  // as ptxas gives them
  const int64_t resident = std::max<int64_t>(1, kUnitRegisters / (shape.items() * item_registers));
  const int64_t per_unit = ceil_div(tile_count(pass.geometry, tile), device.compute_units);
  const auto wave = [&](int64_t work_groups) {
    const int64_t warps = shape.items() / kWarpItems;
    const double warp_work = step_work * kSchedulers / real(warps);
    const double alone =
        real(ceil_div(warps, kSchedulers)) * warp_work * kLoneWarpSlowdown + kFetchLatency;
    return work_groups == 0
               ? 0
               : std::max(real(ceil_div(work_groups * warps, kSchedulers)) * warp_work, alone);
  };
  const double turn = real(per_unit / resident) * wave(resident) + wave(per_unit % resident);
  const double turns =
      real(ceil_div(steps_of(pass, shape.step), tile.splits)) + kEpilogueTerms / real(shape.step);
  return kMeasuredShare * (turns * turn + split_cycles(pass.geometry, tile, device));
}

// A work-item of an Intel GPU has 128 registers at most.
double spill_cost(const ItemTile& shape, const Layer& layer, const DeviceInfo& device) {
  const bool is_intel = device.type == DeviceType::gpu &&
                        (device.platform + device.name).find("Intel") != std::string::npos;
  const int64_t most_sums = is_8bit(layer.input().dtype) ? 16 : 32;
  return is_intel && shape.item_pixels * shape.item_channels > most_sums ? 4 : 1;
}

// Whether floats sum the packed weights' products exactly, whatever the input, if sums start anew
// with each split and every `carry_steps`.
bool sums_exactly(const Tensor& packed, const ItemTile& shape, int64_t splits,
                  int64_t carry_steps) {
  constexpr double kLargestInput = 128;
  const int64_t depth = packed.shape()[1];
  const int64_t steps = depth / shape.step;
  std::vector<bool> starts(depth);
  for (int64_t step = 0; step < steps; step += carry_steps) starts[step * shape.step] = true;
  for (int64_t split = 0; split < splits; ++split)
    starts[steps * split / splits * shape.step] = true;
  std::vector<double> sums(shape.channels);
  for (int64_t i = 0; i < packed.size(); ++i) {
    double& sum = sums[i % shape.channels];
    if (starts[i / shape.channels % depth]) sum = 0;
    sum += std::abs(packed.at(i)) * kLargestInput;
    if (sum > 0x1p24) return false;
  }
  return true;
}

// Carrying takes time, so it is done only as often as these weights need.
void define_carry(Program& program, const Tensor& packed, const ItemTile& shape, int64_t splits) {
  if (sums_exactly(packed, shape, splits, packed.shape()[1])) return;
  const int64_t always_exact = 512 / shape.step;
  int64_t steps = 4 * always_exact;
  while (steps > always_exact && !sums_exactly(packed, shape, splits, steps)) steps -= always_exact;
  program.define("CARRY_STEPS", steps);
}

class PortableTiled : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_tiled"; }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    return needs_small_window(layer);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    const std::vector<Pass> passes = passes_of(layer);
    std::vector<Offer> offers;
    for (const bool dots : {false, true}) {
      if (dots && !suits_channel_dots(layer)) continue;
      Pass pass = typical_pass(passes);
      pass.geometry = in_terms(pass.geometry, dots);
      // In multiply-adds. A unit has half as many lanes for dots, and without them must unpack.
      const double dot_cost = has_dot_product(device) ? 2 : 16;
      const double slowdown = dots ? dot_cost : 1;
      for (const ItemTile& shape : kShapes) {
        if (shape.items() > device.max_work_group || shape.local_bytes() > device.local_bytes)
          continue;
        GemmTile tile{shape.pixels, shape.channels, 1};
        for (const int64_t splits :
             split_choices(passes, tile, steps_of(pass, shape.step), device)) {
          tile.splits = splits;
          const double cycles = static_cast<double>(passes.size()) * slowdown *
                                spill_cost(shape, layer, device) *
                                tiled_cycles(pass, shape, tile, device);
          offers.push_back(
              {{{"pixels", shape.pixels},
                {"channels", shape.channels},
                {"item_pixels", shape.item_pixels},
                {"item_channels", shape.item_channels},
                {"step", shape.step},
                {"splits", splits},
                {"dots", dots ? 1 : 0}},
               framed_us(layer, device, {}, std::ssize(passes), gpu_cycles_us(cycles, device))});
        }
      }
    }
    return cheapest_first(std::move(offers));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const ItemTile shape{tuning.at("pixels"), tuning.at("channels"), tuning.at("item_pixels"),
                         tuning.at("item_channels"), tuning.at("step")};
    const GemmTile tile{shape.pixels, shape.channels, tuning.at("splits")};
    const Convolution& conv = *layer.convolution();
    const bool dots = tuning.at("dots") != 0;
    const int64_t piece = conv.group_inputs() % (dots ? 16 : 4) == 0 ? 4 : 1;
    ConvolutionFrame frame(layer, device);
    Program program = frame.program("portable/tiled.cl", 4);
    define_tile(program, tile);
    program.define("ITEM_PIXELS", shape.item_pixels);
    program.define("ITEM_CHANNELS", shape.item_channels);
    program.define("STEP", shape.step);
    program.define("ALIGNED", piece == 4 ? 1 : 0);
    define_dots(program, dots, device);

    Plan& plan = frame.plan();
    const std::vector<int64_t> order =
        blocked_order(conv.groups, conv.group_outputs(), tile.channels);
    for (const Pass& whole : frame.passes()) {
      const Pass pass{in_terms(whole.geometry, dots), whole.taps};
      const int64_t steps = steps_of(pass, shape.step);
      const Tensor packed =
          weights_in_terms(frame, whole, order, tile.channels, steps * shape.step, dots);
      Program own = program;
      if (!dots && is_8bit(layer.input().dtype)) define_carry(own, packed, shape, tile.splits);
      const BufferRef weights = plan.add_constant(packed);
      const BufferRef table =
          plan.add_constant(piece_table(pass.geometry, pass.taps, piece, shape.step / piece));
      add_gemm(frame, device, pass.geometry, tile, weights,
               place_for_signed_bytes(frame, whole, order),
               {own, "convolve_tiled", 0, shape.items(), {table, by_value(wrap32(steps))}});
    }
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& portable_tiled() {
  static const PortableTiled variant;
  return variant;
}

}  // namespace convrun

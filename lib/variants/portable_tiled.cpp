#include <algorithm>

#include "core/integers.h"
#include "variants/common/gemm.h"

namespace convrun {
namespace {

struct TileShape {
  int64_t pixels, channels, item_pixels, item_channels, step;

  [[nodiscard]] int64_t items() const { return pixels / item_pixels * (channels / item_channels); }
  [[nodiscard]] int64_t local_bytes() const { return 2 * step * (pixels + 4 + channels) * 4; }
};

constexpr std::array<TileShape, 13> kShapes{{{128, 128, 8, 8, 16},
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
double estimate(const Pass& pass, const TileShape& shape, const GemmTile& tile,
                const DeviceInfo& device) {
  constexpr double kFetchLatency = 400;
  const auto sums = static_cast<double>(shape.item_pixels * shape.item_channels);
  const double fetch_cost = pass.geometry.group_inputs % 4 == 0 ? 8 : 24;
  // Each step also ends in a barrier, which every warp pays for.
  const double step_work =
      static_cast<double>(shape.step * shape.pixels) / 128 *
          (static_cast<double>(shape.channels) * (1 + 16 / sums) + fetch_cost) +
      static_cast<double>(shape.items()) * 1.2;
  const int64_t resident = std::max<int64_t>(1, 65536 / (shape.items() * (sums > 32 ? 160 : 96)));
  const int64_t per_unit = ceil_div(tile_count(pass.geometry, tile), device.compute_units);
  const auto wave = [&](int64_t work_groups) {
    // A warp that has its scheduler to itself issues less often.
    const double alone =
        step_work * std::max(1.0, 128 / static_cast<double>(shape.items())) * 1.15 + kFetchLatency;
    return work_groups == 0 ? 0 : std::max(static_cast<double>(work_groups) * step_work, alone);
  };
  const int64_t whole_waves = per_unit / resident;
  const double turn = static_cast<double>(whole_waves) * wave(resident) + wave(per_unit % resident);
  const auto turns = static_cast<double>(ceil_div(steps_of(pass, shape.step), tile.splits)) +
                     16.0 / static_cast<double>(shape.step);
  return turns * turn + split_cycles(pass.geometry, tile, device);
}

Tensor pack_weights(const ConvolutionFrame& frame, const Pass& pass,
                    const std::vector<int64_t>& order, int64_t block, int64_t depth) {
  Tensor packed(is_float(frame.layer().input().dtype) ? DType::float32 : DType::int16,
                {std::ssize(order), depth});
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    int64_t next = column / block * block * depth + column % block;
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < pass.geometry.group_inputs; ++input, next += block) {
        packed.set(next, frame.weight(order[column], tap, input));
      }
    }
  }
  return packed;
}

class PortableTiled : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_tiled"; }
  [[nodiscard]] Objection cannot_serve(const Layer& layer) const override {
    return needs_small_window(layer);
  }
  [[nodiscard]] Objection drawback(const Layer& layer, const DeviceInfo& device) const override {
    if (device.type == DeviceType::cpu) return "a CPU gains nothing from local memory";
    if (layer.convolution()->group_outputs() <= 8) return "a group has too few outputs for a tile";
    return {};
  }

  [[nodiscard]] std::vector<Tuning> candidates(const Layer& layer,
                                               const DeviceInfo& device) const override {
    const std::vector<Pass> passes = passes_of(layer);
    const Pass& pass = passes.front();
    std::vector<std::pair<double, Tuning>> estimates;
    for (const TileShape& shape : kShapes) {
      if (shape.items() > device.max_work_group || shape.local_bytes() > device.local_bytes)
        continue;
      GemmTile tile{shape.pixels, shape.channels, 1};
      for (const int64_t splits : split_choices(passes, tile, steps_of(pass, shape.step), device)) {
        tile.splits = splits;
        estimates.emplace_back(estimate(pass, shape, tile, device),
                               Tuning{{"pixels", shape.pixels},
                                      {"channels", shape.channels},
                                      {"item_pixels", shape.item_pixels},
                                      {"item_channels", shape.item_channels},
                                      {"step", shape.step},
                                      {"splits", splits}});
      }
    }
    return fastest_first(std::move(estimates));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const TileShape shape{tuning.at("pixels"), tuning.at("channels"), tuning.at("item_pixels"),
                          tuning.at("item_channels"), tuning.at("step")};
    const GemmTile tile{shape.pixels, shape.channels, tuning.at("splits")};
    const Convolution& conv = *layer.convolution();
    const int64_t piece = conv.group_inputs() % 4 == 0 ? 4 : 1;
    ConvolutionFrame frame(layer, device);
    Program program = frame.program("portable/tiled.cl", 4);
    define_tile(program, tile);
    program.define("ITEM_PIXELS", shape.item_pixels);
    program.define("ITEM_CHANNELS", shape.item_channels);
    program.define("STEP", shape.step);
    program.define("ALIGNED", piece == 4 ? 1 : 0);

    Plan& plan = frame.plan();
    const std::vector<int64_t> order =
        blocked_order(conv.groups, conv.group_outputs(), tile.channels);
    const PlacedEpilogue epilogue = frame.epilogue().place(plan, order);
    for (const Pass& pass : frame.passes()) {
      const int64_t steps = steps_of(pass, shape.step);
      const BufferRef weights =
          plan.add_constant(pack_weights(frame, pass, order, tile.channels, steps * shape.step));
      const BufferRef table =
          plan.add_constant(piece_table(pass.geometry, pass.taps, piece, shape.step / piece));
      add_gemm(frame, device, pass.geometry, tile, weights, epilogue,
               {program, "convolve_tiled", 0, shape.items(), {table, by_value(wrap32(steps))}});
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

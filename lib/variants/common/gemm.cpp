#include "variants/common/gemm.h"

#include <algorithm>

#include "core/integers.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

int64_t partial_bytes(const Geometry& geometry, const GemmTile& tile) {
  const int64_t columns = geometry.groups * round_up(geometry.group_outputs, tile.channels);
  return tile.splits * geometry.pixels * columns * 4;
}

}  // namespace

void define_tile(Program& program, const GemmTile& tile) {
  program.define("TILE_PIXELS", tile.pixels);
  program.define("TILE_CHANNELS", tile.channels);
  program.define("SPLITS", tile.splits);
}

std::vector<std::array<int32_t, 4>> piece_table(const Geometry& geometry,
                                                const std::vector<Tap>& taps, int64_t piece_inputs,
                                                int64_t step_pieces) {
  std::vector<std::array<int32_t, 4>> table;
  for (const Tap& tap : taps) {
    const int64_t cell = (int64_t{tap.z} * geometry.y.input + tap.y) * geometry.x.input + tap.x;
    for (int64_t input = 0; input < geometry.group_inputs; input += piece_inputs) {
      table.push_back({tap.z, tap.y, tap.x, wrap32(cell * geometry.input_pitch + input)});
    }
  }
  constexpr int32_t kFarOutside = -(1 << 30);
  table.resize(round_up(std::ssize(table), step_pieces) + step_pieces, {kFarOutside, 0, 0, 0});
  return table;
}

int64_t tile_count(const Geometry& geometry, const GemmTile& tile) {
  return ceil_div(geometry.pixels, tile.pixels) * geometry.groups *
         ceil_div(geometry.group_outputs, tile.channels) * tile.splits;
}

void add_gemm(ConvolutionFrame& frame, const DeviceInfo& device, const Geometry& geometry,
              const GemmTile& tile, BufferRef weights, const PlacedEpilogue& epilogue,
              Launch launch) {
  Plan& plan = frame.plan();
  std::vector<Argument> shared = frame.arguments(weights, epilogue, geometry);
  launch.work_groups = tile_count(geometry, tile);
  launch.arguments.insert(launch.arguments.begin(), shared.begin(), shared.end());
  if (tile.splits == 1) return plan.launches.push_back(launch);

  const BufferRef sums = plan.add_scratch(partial_bytes(geometry, tile));
  std::ranges::replace(launch.arguments, Argument(frame.output()), sums);
  plan.launches.push_back(launch);
  // It takes the sums in place of the input and the weights.
  shared.erase(shared.begin());
  shared.front() = sums;
  const int64_t lanes = std::stoll(launch.program.defines.at("LANES"));
  plan.launches.push_back(launch_items(launch.program, "sum_splits",
                                       geometry.pixels * epilogue.argument.row_length / lanes,
                                       device, shared));
}

std::vector<int64_t> split_choices(const std::vector<Pass>& passes, GemmTile tile, int64_t steps,
                                   const DeviceInfo& device) {
  const int64_t most_scratch = std::min(int64_t{48} << 20, device.scratch_allowance);
  const Geometry& geometry = passes.front().geometry;
  std::vector<int64_t> choices{1};
  tile.splits = 1;
  if (tile_count(geometry, tile) >= 4 * device.compute_units) return choices;
  for (const int64_t splits : {2, 3, 4, 6, 8, 12, 16, 24, 32}) {
    tile.splits = splits;
    if (2 * splits > steps || std::ssize(passes) * partial_bytes(geometry, tile) > most_scratch)
      break;
    choices.push_back(splits);
  }
  return choices;
}

double split_cycles(const Geometry& geometry, const GemmTile& tile, const DeviceInfo& device) {
  constexpr double kLaunchCycles = 6000;
  constexpr double kBytesPerUnitCycle = 10;
  if (tile.splits == 1) return 0;
  return kLaunchCycles + static_cast<double>(partial_bytes(geometry, tile)) / kBytesPerUnitCycle /
                             static_cast<double>(device.compute_units);
}

Objection needs_small_window(const Layer& layer) {
  if (Objection objection = needs_convolution(layer)) return objection;
  const Convolution& conv = *layer.convolution();
  double span = 0;
  for (const Axis& axis : conv.axes) {
    span = span * static_cast<double>(axis.input) +
           static_cast<double>((axis.kernel - 1) * axis.dilation);
  }
  const int64_t cell =
      std::max(conv.groups * round_up(conv.group_inputs(), 16), layer.input().view.pitch);
  if ((span + 1) * static_cast<double>(cell) >= 0x1p31)
    return "a window spans 2^31 elements or more";
  return {};
}

}  // namespace convrun

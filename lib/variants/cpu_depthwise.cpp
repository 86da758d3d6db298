#include <algorithm>

#include "variants/common/cost.h"
#include "variants/common/register_tile.h"

namespace convrun {
namespace {

constexpr int64_t kFewestChannels = 8;

std::vector<int64_t> overlapping_order(int64_t channels, int64_t block) {
  std::vector<int64_t> order;
  for (int64_t column = 0; column < channels; column += block) {
    for (int64_t i = 0; i < block; ++i) order.push_back(std::min(column, channels - block) + i);
  }
  return order;
}

class CpuDepthwise : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "cpu_depthwise"; }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_cpu(device);
  }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    const Convolution& conv = *layer.convolution();
    if (conv.group_inputs() > 1 || conv.group_outputs() > 1)
      return "it needs one input and one output channel in each group";
    if (conv.groups < kFewestChannels) return formatted("it needs {} channels", kFewestChannels);
    if (!is_float(layer.input().dtype) && conv.taps() > kExactByteProducts)
      return formatted("it sums at most {} taps of bytes", kExactByteProducts);
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    std::vector<Tuning> tiles{register_tile(4, 2, 8), register_tile(2, 4, 8),
                              register_tile(4, 2, 16), register_tile(8, 1, 8)};
    if (cpu_lanes(device) == 16)
      tiles.insert(tiles.begin(), {register_tile(8, 2, 16), register_tile(8, 1, 16)});
    std::erase_if(tiles, [&](const Tuning& tile) {
      return tile.at("channels") > layer.convolution()->groups;
    });
    constexpr double kProductsPerCycle = 8;  // loads and short loops hold the units up
    const double cycles =
        padded_products(layer, 1) / kProductsPerCycle / static_cast<double>(device.compute_units);
    return offers_alike(tiles, framed_us(layer, device, {}, 1, cycles_us(cycles, device)));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const int64_t block = tuning.at("channels");
    ConvolutionFrame frame(layer, device);
    Plan& plan = frame.plan();
    const Program program = register_tile_program(frame, "cpu/depthwise.cl", tuning);
    const std::vector<int64_t> order = overlapping_order(layer.convolution()->groups, block);
    const PlacedEpilogue epilogue = frame.epilogue().place(plan, order);
    for (const Pass& pass : frame.passes()) {
      const BufferRef weights =
          plan.add_constant(blocked_weights(frame, pass, order, block, DType::float32));
      plan.launches.push_back({program, "convolve_row",
                               pass.geometry.pixels / pass.geometry.x.output, 1,
                               frame.arguments(weights, epilogue, pass.geometry)});
    }
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& cpu_depthwise() {
  static const CpuDepthwise variant;
  return variant;
}

}  // namespace convrun

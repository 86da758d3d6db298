// The two variants of kernels/portable/direct.cl.

#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/dots.h"
#include "variants/common/program.h"
#include "variants/common/register_tile.h"

namespace convrun {
namespace {

Plan plan_direct(const Layer& layer, const DeviceInfo& device, const Tuning& tuning,
                 bool depthwise) {
  const Convolution& conv = *layer.convolution();
  const int64_t lanes = tuning.at("lanes");
  const int64_t block = tuning.at("channels");
  ConvolutionFrame frame(layer, device);
  Program program = register_tile_program(frame, "portable/direct.cl", tuning);
  const View view = layer.input().view;
  const bool dots = tuning.contains("dots");
  define_dots(program, dots, device);
  program.define("DEPTHWISE", depthwise ? 1 : 0);
  program.define("ALIGNED", depthwise && conv.group_outputs() == 1 &&
                                    (conv.groups | view.pitch | view.offset) % lanes == 0
                                ? 1
                                : 0);

  const int64_t groups = depthwise ? 1 : conv.groups;
  const std::vector<int64_t> order = blocked_order(groups, conv.output_channels / groups, block);
  PlacedEpilogue epilogue;
  if (!dots) epilogue = frame.epilogue().place(frame.plan(), order);
  const BufferRef padding = frame.add_padding(conv.input_channels / groups);
  const DType weight_dtype = is_float(layer.input().dtype) ? DType::float32 : DType::int16;
  for (const Pass& pass : frame.passes()) {
    Geometry geometry = pass.geometry;
    geometry.groups = wrap32(groups);
    geometry.group_inputs = wrap32(conv.input_channels / groups);
    geometry.group_outputs = wrap32(conv.output_channels / groups);
    geometry = in_terms(geometry, dots);
    if (dots) epilogue = place_for_signed_bytes(frame, pass, order);
    const int64_t terms = std::ssize(pass.taps) * geometry.group_inputs;
    const BufferRef weights =
        frame.plan().add_constant(dots ? weights_in_terms(frame, pass, order, block, terms, dots)
                                       : blocked_weights(frame, pass, order, block, weight_dtype));
    const int64_t items =
        ceil_div(geometry.pixels, tuning.at("pixels")) * std::ssize(order) / block;
    frame.plan().launches.push_back(
        launch_items(program, "convolve_direct", items, device,
                     frame.arguments(weights, epilogue, geometry, {padding})));
  }
  return std::move(frame).finish();
}

// Every product loads its own operands, so a unit makes few of them in a cycle. A work-item also
// waits for each load in turn, which binds where there are few work-items. A GPU's rates are as
// measured on an H100.
std::vector<Offer> offers_of(const Layer& layer, const DeviceInfo& device,
                             const std::vector<Tuning>& tiles, double products) {
  const bool is_cpu = device.type == DeviceType::cpu;
  const double products_per_cycle = is_cpu ? 2 : 9;
  const double cycles_per_load = is_cpu ? 0 : 400;
  const double start_cycles = is_cpu ? 0 : 3000;  // to find its pixels, and to store them
  const Convolution& conv = *layer.convolution();
  const double cycles =
      start_cycles +
      std::hypot(products / products_per_cycle / static_cast<double>(device.compute_units),
                 cycles_per_load * static_cast<double>(conv.taps() * conv.group_inputs()));
  return offers_alike(
      tiles, framed_us(layer, device, {}, std::ssize(passes_of(layer)), cycles_us(cycles, device)));
}

std::vector<Tuning> direct_tiles(const Convolution& conv, const DeviceInfo& device) {
  if (device.type == DeviceType::cpu)
    return {register_tile(4, 2, 8), register_tile(6, 2, 8), register_tile(8, 1, 8),
            register_tile(4, 1, 4)};
  if (conv.group_outputs() <= 4)
    return {register_tile(4, 1, 4), register_tile(2, 1, 4), register_tile(8, 1, 4),
            register_tile(1, 1, 4)};
  return {register_tile(4, 2, 4), register_tile(4, 1, 4), register_tile(8, 2, 4),
          register_tile(2, 2, 4)};
}

class PortableDirect : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_direct"; }
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(holds_reals); }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    return needs_convolution(layer);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    std::vector<Tuning> tiles = direct_tiles(*layer.convolution(), device);
    const double products = padded_products(layer, tiles[0].at("channels"));
    std::vector<Offer> offers = offers_of(layer, device, tiles, products);
    if (!suits_channel_dots(layer)) return offers;
    for (Tuning& tile : tiles) tile["dots"] = 1;
    const bool gains = has_dot_product(device);
    const std::vector<Offer> with_dots =
        offers_of(layer, device, tiles, gains ? products / 4 : products);
    offers.insert(gains ? offers.begin() : offers.end(), with_dots.begin(), with_dots.end());
    return offers;
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    return plan_direct(layer, device, tuning, /*depthwise=*/false);
  }
};

class PortableDepthwise : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_depthwise"; }
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(holds_reals); }
  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    if (layer.convolution()->group_inputs() > 1) return "it needs one input channel in each group";
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    const int64_t lanes = device.type == DeviceType::cpu ? 8 : 4;
    return offers_of(
        layer, device,
        {register_tile(4, 1, lanes), register_tile(2, 1, 2 * lanes), register_tile(1, 1, lanes)},
        padded_products(layer, 1));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    return plan_direct(layer, device, tuning, /*depthwise=*/true);
  }
};

}  // namespace

const Variant& portable_direct() {
  static const PortableDirect variant;
  return variant;
}

const Variant& portable_depthwise() {
  static const PortableDepthwise variant;
  return variant;
}

}  // namespace convrun

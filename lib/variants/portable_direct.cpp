// The two variants of kernels/portable/direct.cl.

#include "core/integers.h"
#include "variants/common/convolution_frame.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

Tuning tile(int64_t pixels, int64_t vectors, int64_t lanes) {
  return {{"pixels", pixels}, {"channels", vectors * lanes}, {"lanes", lanes}};
}

Tensor pack_weights(const ConvolutionFrame& frame, const Pass& pass,
                    const std::vector<int64_t>& order, int64_t block) {
  const int64_t inputs = frame.layer().convolution()->group_inputs();
  Tensor packed(is_float(frame.layer().input().dtype) ? DType::float32 : DType::int16,
                {std::ssize(order), std::ssize(pass.taps), inputs});
  int64_t next = 0;
  for (int64_t first = 0; first < std::ssize(order); first += block) {
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < inputs; ++input) {
        for (int64_t i = 0; i < block; ++i)
          packed.set(next++, frame.weight(order[first + i], tap, input));
      }
    }
  }
  return packed;
}

Plan plan_direct(const Layer& layer, const DeviceInfo& device, const Tuning& tuning,
                 bool depthwise) {
  const Convolution& conv = *layer.convolution();
  const int64_t lanes = tuning.at("lanes");
  const int64_t block = tuning.at("channels");
  ConvolutionFrame frame(layer, device);
  Program program = frame.program("portable/direct.cl", lanes);
  program.define("PIXELS", tuning.at("pixels"));
  program.define("VECTORS", block / lanes);
  program.define("DEPTHWISE", depthwise ? 1 : 0);
  program.define("ALIGNED",
                 depthwise && conv.group_outputs() == 1 && conv.groups % lanes == 0 ? 1 : 0);

  const int64_t groups = depthwise ? 1 : conv.groups;
  const std::vector<int64_t> order = blocked_order(groups, conv.output_channels / groups, block);
  const PlacedEpilogue epilogue = frame.epilogue().place(frame.plan(), order);
  const BufferRef padding = frame.add_padding(conv.input_channels / groups);
  for (const Pass& pass : frame.passes()) {
    Geometry geometry = pass.geometry;
    geometry.groups = wrap32(groups);
    geometry.group_inputs = wrap32(conv.input_channels / groups);
    geometry.group_outputs = wrap32(conv.output_channels / groups);
    const BufferRef weights = frame.plan().add_constant(pack_weights(frame, pass, order, block));
    const int64_t items =
        ceil_div(geometry.pixels, tuning.at("pixels")) * std::ssize(order) / block;
    frame.plan().launches.push_back(
        launch_items(program, "convolve_direct", items, device,
                     {frame.input(), weights, epilogue.constants, frame.output(),
                      by_value(geometry), by_value(epilogue.argument), padding}));
  }
  return std::move(frame).finish();
}

class PortableDirect : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_direct"; }
  [[nodiscard]] Objection cannot_serve(const Layer& layer) const override {
    return needs_convolution(layer);
  }

  [[nodiscard]] std::vector<Tuning> candidates(const Layer& layer,
                                               const DeviceInfo& device) const override {
    const bool is_narrow = layer.convolution()->group_outputs() <= 4;
    if (device.type == DeviceType::cpu)
      return {tile(4, 2, 8), tile(6, 2, 8), tile(8, 1, 8), tile(4, 1, 4)};
    if (is_narrow) return {tile(4, 1, 4), tile(2, 1, 4), tile(8, 1, 4), tile(1, 1, 4)};
    return {tile(4, 2, 4), tile(4, 1, 4), tile(8, 2, 4), tile(2, 2, 4)};
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    return plan_direct(layer, device, tuning, /*depthwise=*/false);
  }
};

class PortableDepthwise : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_depthwise"; }
  [[nodiscard]] Objection cannot_serve(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    if (layer.convolution()->group_inputs() > 1) return "its groups have one input channel each";
    return {};
  }
  [[nodiscard]] Objection drawback(const Layer& layer,
                                   const DeviceInfo& /*device*/) const override {
    if (layer.convolution()->group_outputs() >= 8) return "many outputs share each input";
    return {};
  }

  [[nodiscard]] std::vector<Tuning> candidates(const Layer& /*layer*/,
                                               const DeviceInfo& device) const override {
    const int64_t lanes = device.type == DeviceType::cpu ? 8 : 4;
    return {tile(4, 1, lanes), tile(2, 1, 2 * lanes), tile(1, 1, lanes)};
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

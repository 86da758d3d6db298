// The three variants of kernels/nvidia/wgmma.

#include <algorithm>

#include "variants/wgmma/launch.h"
#include "variants/wgmma/search.h"

namespace convrun {
namespace {

using wgmma::Form;

Objection cannot_load_boxes(const Convolution& conv) {
  constexpr int64_t kLongestStride = 8;
  for (const Axis& axis : conv.axes) {
    if (axis.stride > kLongestStride) return "the copy engine takes strides up to 8";
  }
  return {};
}

Objection cannot_load_runs(const Layer& layer) {
  constexpr int64_t kLongestRun = 124;
  const Convolution& conv = *layer.convolution();
  const Axis& x = conv.axes[2];
  if (conv.groups > 1 || x.dilation > 1 || conv.kind == ConvolutionKind::transposed ||
      x.kernel * conv.input_channels * size_of(layer.input().dtype) > kLongestRun) {
    return "the inputs under a row of the kernel must be one run of at most 124 bytes";
  }
  if (layer.input().byte_size() > 1 << 30) return "the input is larger than 1 GiB";
  return {};
}

Objection cannot_store_boxes(const Layer& layer) {
  if (size_of(stored_dtype(layer)) == size_of(layer.input().dtype)) return {};
  return "it needs outputs as wide as the inputs";
}

Objection cannot_fold(const Convolution& conv) {
  const Axis& x = conv.axes[2];
  const bool transposed = conv.kind == ConvolutionKind::transposed;
  const int64_t taps = transposed && x.dilation == 1 ? (x.kernel - 1) / x.stride + 1 : x.kernel;
  if (conv.groups > 1 || (x.stride > 1 && !transposed))
    return "it needs one group, and stride 1 along the width";
  if (taps * conv.output_channels > 64) return "the kernel's width times the outputs is above 64";
  return {};
}

class NvidiaWgmma : public Variant {
 public:
  NvidiaWgmma(std::string_view name, Form form) : name_(name), form_(form) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] std::vector<DType> types() const override {
    return {DType::float16, DType::uint8, DType::int8};
  }
  [[nodiscard]] bool is_portable() const override { return false; }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    if (device.nvidia_sm != 90) return "it needs an NVIDIA GPU of compute capability 9.0";
    return {};
  }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    const Convolution& conv = *layer.convolution();
    if (conv.batch * std::max(conv.input_pixels(), conv.output_pixels()) > 1 << 30) {
      return "the layer has more than 2^30 pixels";
    }
    constexpr int64_t kMostPasses = 16;  // each may need a program of its own
    if (conv.kind == ConvolutionKind::transposed &&
        conv.axes[0].stride * conv.axes[1].stride > kMostPasses / conv.axes[2].stride) {
      return "a transposed layer's strides multiply to more than 16";
    }
    if (Objection objection =
            form_ == Form::thin_input ? cannot_load_runs(layer) : cannot_load_boxes(conv)) {
      return objection;
    }
    return form_ == Form::thin_output ? cannot_fold(conv) : cannot_store_boxes(layer);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    const std::vector<Pass> passes = packed_passes(layer, packing(layer));
    const auto problems = wgmma::problems_of(form_, layer, passes, weight_planes(layer));
    std::vector<Offer> offers = wgmma::search(problems, device);
    for (Offer& offer : offers) {
      offer.microseconds =
          framed_us(layer, device, packing(layer), std::ssize(problems), offer.microseconds);
    }
    return offers;
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    ConvolutionFrame frame(layer, device, packing(layer));
    const TensorCoreWeights weights(frame);
    std::span<const Pass> passes = frame.passes();
    for (const auto& problem : wgmma::problems_of(form_, layer, frame.passes(), weights.planes())) {
      const auto tiling = wgmma::tile(problem, wgmma::shape_of(tuning), device.compute_units);
      wgmma::add_launch(frame, weights, passes.first(problem.passes), problem, tiling.value());
      passes = passes.subspan(problem.passes);
    }
    return std::move(frame).finish();
  }

 private:
  [[nodiscard]] ChannelPacking packing(const Layer& layer) const {
    return form_ == Form::thin_input ? ChannelPacking() : tensor_core_packing(layer, 64);
  }

  std::string_view name_;
  Form form_;
};

}  // namespace

const Variant& nvidia_wgmma() {
  static const NvidiaWgmma variant("nvidia_wgmma", Form::plain);
  return variant;
}

const Variant& nvidia_wgmma_thin_input() {
  static const NvidiaWgmma variant("nvidia_wgmma_thin_input", Form::thin_input);
  return variant;
}

const Variant& nvidia_wgmma_thin_output() {
  static const NvidiaWgmma variant("nvidia_wgmma_thin_output", Form::thin_output);
  return variant;
}

}  // namespace convrun

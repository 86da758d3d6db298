// The three variants of kernels/nvidia/wgmma.

#include <algorithm>

#include "variants/wgmma/launch.h"
#include "variants/wgmma/search.h"
#include "variants/wgmma/weights.h"

namespace convrun {
namespace {

using wgmma::Form;

constexpr int64_t kMostPasses = 16;  // each may need a program of its own
static_assert(kMostPasses <= kMostDisjointPasses, "passes share launches");

// Of a transposed layer, up to a number that no layer may have.
int64_t passes_for(const Convolution& conv) {
  int64_t passes = 1;
  for (const Axis& axis : conv.axes) passes *= std::min(axis.stride, kMostPasses + 1);
  return passes;
}

Objection cannot_load_runs(const Layer& layer) {
  constexpr int64_t kLongestCell = 128;
  const Convolution& conv = *layer.convolution();
  const int64_t most = kLongestCell / std::min<int64_t>(size_of(layer.input().dtype), 2);
  if (conv.groups > 1 || conv.kind == ConvolutionKind::transposed ||
      conv.axes[2].kernel * conv.input_channels > most) {
    return formatted("it needs one group, with at most {} inputs under a row of the kernel", most);
  }
  return {};
}

Objection cannot_split(const Convolution& conv) {
  // Shorter sums are more accurate by plain multiply-adds.
  constexpr int64_t kFewestTerms = 48;
  if (conv.math == Math::fma) return R"(the layer asks for "math": "fma")";
  const int64_t passes = conv.kind == ConvolutionKind::transposed ? passes_for(conv) : 1;
  if (conv.taps() * conv.group_inputs() < kFewestTerms * passes)
    return formatted("a float32 sum needs at least {} terms", kFewestTerms);
  if (!wgmma::split_exactly(conv.weights)) return "a float32 weight is tiny, huge or not finite";
  return {};
}

Objection cannot_fold(const Convolution& conv) {
  const Axis& x = conv.axes[2];
  const bool transposed = conv.kind == ConvolutionKind::transposed;
  const int64_t taps = transposed && x.dilation == 1 ? (x.kernel - 1) / x.stride + 1 : x.kernel;
  if (conv.groups > 1 || (x.stride > 1 && !transposed))
    return "it needs one group, and stride 1 along the width";
  if (taps * conv.output_channels > wgmma::kBlockRows)
    return "the kernel's width times the outputs is above 64";
  return {};
}

// An epilogue's large table is many times slower where the rings leave it no room in the L1 cache.
wgmma::Tiling tiling_beside_tables(wgmma::Problem problem, const Tuning& tuning,
                                   const EpiloguePlan& epilogue, const DeviceInfo& device) {
  constexpr int64_t kAlwaysCached = 16384;
  // Local memory comes in a few sizes. This leaves it 132 KiB, and the cache 124.
  constexpr int64_t kSpared = 96 * 1024L;
  const wgmma::BoxTile shape = wgmma::shape_of(tuning);
  wgmma::Tiling tiling = wgmma::tile(problem, shape, device.compute_units).value();
  if (epilogue.table_bytes() <= kAlwaysCached) return tiling;
  problem.spared_bytes = kSpared;
  return wgmma::tile(problem, shape, device.compute_units).value_or(tiling);
}

std::optional<BufferRef> prologue_buffer(const Layer& layer, Plan& plan) {
  if (!has_prologue(layer)) return std::nullopt;
  if (prologue_form(layer) == PROLOGUE_GATE)
    return BufferRef{BufferRef::Role::input, layer.inputs.size() - 1};
  const int64_t row_bytes = layer.convolution()->input_channels * size_of(layer.input().dtype);
  return plan.add_constant(affine_pieces(layer, row_bytes / wgmma::kPieceBytes));
}

class NvidiaWgmma : public FramedVariant {
 public:
  NvidiaWgmma(std::string_view name, Form form) : name_(name), form_(form) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] bool is_portable() const override { return false; }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_hopper(device);
  }

  [[nodiscard]] bool takes_prologue(const Layer& given) const override {
    // A work-item keeps a factor in registers for each image that a patch touches.
    constexpr int64_t kFewestGatedPixels = wgmma::kMostColumns / 6;
    const std::optional<Prologue> prologue = prologue_form(given);
    if (!prologue || prologue == PROLOGUE_PICK) return false;
    const Layer layer = around_prologue(given);
    const Convolution& conv = *layer.convolution();
    const bool has_plain_gate =
        !given.inputs.back().is_view() && conv.output_pixels() >= kFewestGatedPixels;
    return layer.input().dtype == DType::float16 && stored_dtype(layer) == DType::float16 &&
           conv.kind == ConvolutionKind::ordinary && conv.taps() == 1 &&
           (prologue != PROLOGUE_GATE || has_plain_gate) && takes_epilogue(layer) &&
           takes_views(layer) && problems_for(layer, *prologue).front().can_rewrite_patches();
  }
  [[nodiscard]] bool takes_epilogue(const Layer& layer) const override {
    return frame_takes_epilogue(layer, packing(layer));
  }
  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    return frame_takes_views(layer, packing(layer));
  }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    const Convolution& conv = *layer.convolution();
    if (conv.batch * std::max(conv.input_pixels(), conv.output_pixels()) > 1 << 30) {
      return "the layer has more than 2^30 pixels";
    }
    if (conv.kind == ConvolutionKind::transposed && passes_for(conv) > kMostPasses)
      return "a transposed layer's strides multiply to more than 16";
    Objection objection;
    if (form_ == Form::thin_input) objection = cannot_load_runs(layer);
    if (form_ == Form::thin_output) objection = cannot_fold(conv);
    return objection || layer.input().dtype != DType::float32 ? objection : cannot_split(conv);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& given,
                                          const DeviceInfo& device) const override {
    const Layer layer = arranged(given);
    const auto problems = problems_for(layer, prologue_form(given).value());
    std::vector<Offer> offers = wgmma::search(problems, device);
    for (Offer& offer : offers) {
      offer.microseconds =
          framed_us(layer, device, packing(layer), std::ssize(problems), offer.microseconds);
    }
    return offers;
  }

  [[nodiscard]] Plan plan(const Layer& given, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const Layer layer = arranged(given);
    ConvolutionFrame frame(layer, device, packing(layer));
    const TensorCoreWeights weights(frame, Math::strict);
    std::span<const Pass> passes = frame.passes();
    const std::optional<BufferRef> prologue = prologue_buffer(given, frame.plan());
    for (auto& problem :
         wgmma::problems_of(form_, frame.layer(), frame.passes(), weights.planes())) {
      problem.prologue = prologue_form(given).value();
      wgmma::add_launch(frame, weights, passes.first(problem.passes()), problem,
                        tiling_beside_tables(problem, tuning, frame.epilogue(), device),
                        streamed_tensor(layer, device), prologue);
      passes = passes.subspan(problem.passes());
    }
    return std::move(frame).finish();
  }

 private:
  [[nodiscard]] Layer arranged(const Layer& layer) const {
    if (has_prologue(layer)) return around_prologue(layer);
    return form_ == Form::plain ? wgmma::with_joined_windows(layer) : layer;
  }
  [[nodiscard]] std::vector<wgmma::Problem> problems_for(const Layer& layer,
                                                         Prologue prologue) const {
    auto problems =
        wgmma::problems_of(form_, as_kernels_see(layer), packed_passes(layer, packing(layer)),
                           most_weight_planes(layer));
    for (wgmma::Problem& problem : problems) problem.prologue = prologue;
    return problems;
  }
  [[nodiscard]] static ChannelPacking packing(const Layer& layer) {
    return {.merged_groups = tensor_core_packing(layer, wgmma::kBlockRows).merged_groups,
            .any_layout = true};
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

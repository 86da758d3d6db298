// What whole networks ask of the wgmma variants: an operand in the epilogue, and views.

#include <algorithm>
#include <set>

#include "core/random.h"
#include "harness/selftest/fused_trials.h"
#include "harness/selftest/plan_check.h"
#include "support/catch.h"
#include "support/hopper.h"

namespace convrun::test {
namespace {

constexpr std::byte kAroundViews{0xFF};  // a NaN in every float type

Trial residual_trial(ConvolutionSpec spec, DType dtype) {
  spec.dtype = dtype;
  Trial trial = convolution_trial(spec);
  trial.layer = with_residual(trial.layer);
  trial.inputs.push_back(random_tensor(dtype, trial.layer.output.shape, 9));
  return trial;
}

// Calls `visit(dense, viewed, length)` with each row's first byte in both, and its length.
template <typename Visit>
void for_each_row(const TensorInfo& info, const Visit& visit) {
  const int64_t size = size_of(info.dtype);
  for (int64_t row = 0; row < info.size() / info.row_length(); ++row) {
    visit(row * info.row_length() * size, (info.view.offset + row * info.pitch()) * size,
          info.row_length() * size);
  }
}

Bytes buffer_around(const TensorInfo& info) {
  return Bytes((info.reach() + info.pitch()) * size_of(info.dtype), kAroundViews);
}

void check_views(const Variant& variant, const Trial& dense) {
  Layer layer = dense.layer;
  int64_t margin = 0;
  const auto widen = [&](TensorInfo& info) {
    margin += kViewAlignment / size_of(info.dtype);
    info.view = {margin, info.row_length() + 2 * margin};
  };
  std::ranges::for_each(layer.inputs, widen);
  widen(layer.output);
  const std::vector<Tuning> tunings = candidates_for(variant, layer);
  if (tunings.empty()) return;
  INFO(formatted("{} ({}): {}", variant.name(), to_string(tunings.front()), dense.description));
  REQUIRE(variant.takes_views(layer));

  std::vector<Buffer> inputs;
  for (size_t i = 0; i < layer.inputs.size(); ++i) {
    Bytes bytes = buffer_around(layer.inputs[i]);
    for_each_row(layer.inputs[i], [&](int64_t from, int64_t to, int64_t length) {
      std::copy_n(dense.inputs[i].bytes().begin() + from, length, bytes.begin() + to);
    });
    inputs.push_back(device().upload(bytes));
  }
  Bytes written = buffer_around(layer.output);
  const Buffer results = device().upload(written);
  const std::vector<Executable> executables{
      device().bind(variant.plan(layer, device().info(), tunings.front()), {inputs, {results}})};
  device().run(executables);
  device().download(results, written);

  Tensor output(layer.output.dtype, layer.output.shape);
  for_each_row(layer.output, [&](int64_t to, int64_t from, int64_t length) {
    std::copy_n(written.begin() + from, length, output.writable_bytes().begin() + to);
    std::fill_n(written.begin() + from, length, kAroundViews);
  });
  const std::string mismatch = mismatch_of(dense, output);
  INFO(mismatch);
  CHECK(mismatch.empty());
  CHECK(std::ranges::count(written, kAroundViews) == std::ssize(written));
}

}  // namespace

TEST_CASE("wgmma adds a residual through each of its stores", "[variants][hopper]") {
  if (wgmma_variants().empty()) return;
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::int8);
  for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
           {.batch = 24, .size = {56, 56}, .kernel = {1, 1}, .inputs = 72, .outputs = 208},
           {.batch = 301, .size = {7, 7}, .inputs = 48, .outputs = 128},
           {.batch = 2, .size = {15, 13}, .inputs = 32, .outputs = 7},
           {.batch = 2, .size = {12, 12}, .inputs = 48, .outputs = 70, .channels_first = true},
           {.kind = ConvolutionKind::transposed,
           .batch = 3,
           .size = {9, 10},
           .kernel = {2, 2},
           .inputs = 64,
           .outputs = 64,
           .strides = {2, 2, 1}}}) {
    const Trial trial = residual_trial(spec, dtype);
    for (const Variant* variant : wgmma_variants()) {
      CHECK(variant->takes_epilogue(trial.layer));
      const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
      if (!tunings.empty()) check_variant(*variant, tunings.front(), trial);
    }
  }
}

TEST_CASE("wgmma applies a pointwise layer's prologue to its patches", "[variants][hopper]") {
  const std::vector<const Variant*> variants = wgmma_variants();
  const auto plain = std::ranges::find(variants, "nvidia_wgmma", &Variant::name);
  if (plain == variants.end()) return;
  const Variant& variant = **plain;
  const Prologue form = GENERATE(PROLOGUE_GATE, PROLOGUE_AFFINE, PROLOGUE_AFFINE_RELU);
  for (ConvolutionSpec spec :
       std::vector<ConvolutionSpec>{{.batch = 37, .size = {7, 7}, .inputs = 512, .outputs = 200},
                                    {.batch = 700, .size = {9, 5}, .inputs = 136, .outputs = 24},
                                    {.batch = 9, .size = {61, 67}, .inputs = 16, .outputs = 40}}) {
    spec.dtype = DType::float16;
    spec.kernel = {1, 1};
    const Trial trial = with_prologue(fused_trial(spec, /*has_views=*/true), form);
    REQUIRE(variant.takes_prologue(trial.layer));
    // The quickest tile for each way in which work-items share a patch.
    std::set<std::pair<int64_t, int64_t>> tried;
    for (const Offer& offer : variant.offers(trial.layer, device().info())) {
      if (tried.emplace(offer.tuning.at("cell"), offer.tuning.at("chunks")).second)
        check_variant(variant, offer.tuning, trial);
    }
  }
}

TEST_CASE("wgmma follows views, and leaves what lies around them", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::uint8);
  for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
           {.batch = 5, .size = {20, 20}, .kernel = {1, 1}, .inputs = 256, .outputs = 96},
           {.batch = 2, .size = {15, 13}, .inputs = 16, .outputs = 16},
           {.batch = 2,
           .size = {16, 16},
           .kernel = {2, 2},
           .inputs = 48,
           .outputs = 96,
           .groups = 3,
           .strides = {2, 2, 1}}}) {
    for (const Variant* variant : wgmma_variants())
      check_views(*variant, residual_trial(spec, dtype));
  }
}

TEST_CASE("wgmma's float16 sigmoid and swish hold over their whole range", "[variants][hopper]") {
  const Function function = GENERATE(Function::sigmoid, Function::swish);
  const double gain = GENERATE(1, 4, 1000);
  Trial trial = convolution_trial({.dtype = DType::float16,
                                   .size = {9, 30},
                                   .inputs = 16,
                                   .outputs = 16,
                                   .activation = function});
  Tensor& input = trial.inputs[0];
  for (int64_t i = 0; i < input.size(); ++i) input.set(i, i == 40 ? HUGE_VAL : gain * input.at(i));
  for (const Variant* variant : wgmma_variants())
    check_variant(*variant, candidates_for(*variant, trial.layer).front(), trial);
}

}  // namespace convrun::test

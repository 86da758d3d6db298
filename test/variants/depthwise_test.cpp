// The depthwise layers whose windows outgrow registers: long, large, dilated and 3-D ones.

#include <algorithm>

#include "harness/selftest/trials.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

const Variant& lines_variant() {
  return **std::ranges::find(all_variants(), "portable_depthwise_lines", &Variant::name);
}

ConvolutionSpec depthwise_spec(ConvolutionSpec spec, DType dtype, int64_t channels) {
  spec.dtype = dtype;
  spec.inputs = spec.outputs = spec.groups = channels;
  return spec;
}

Tuning line_tuning(int64_t lanes, int64_t rows, int64_t columns, int64_t band, int64_t segment) {
  return {{"channels", lanes}, {"rows", rows},       {"pixels", columns},
          {"band", band},      {"segment", segment}, {"dots", 0}};
}

std::string cheapest_for(const Layer& layer, const DeviceInfo& gpu) {
  std::map<double, std::string> by_time;
  for (const Variant* variant : all_variants()) {
    if (variant->cannot_run_on(gpu) || variant->cannot_serve(layer)) continue;
    for (const Offer& offer : variant->offers(layer, gpu)) {
      by_time.emplace(offer.microseconds, variant->name());
    }
  }
  return by_time.begin()->second;
}

}  // namespace

TEST_CASE("a depthwise window of any size is taken in patches", "[variants][depthwise]") {
  const DType dtype = GENERATE(DType::float16, DType::uint8);
  const std::vector<std::pair<ConvolutionSpec, Tuning>> cases{
      // Two whole segments, and a short one.
      {{.batch = 2, .size = {50}, .kernel = {37}}, line_tuning(2, 1, 7, 1, 16)},
      // One tile takes whole rows, and some bands meet only padding.
      {{.size = {6, 9}, .kernel = {13, 13}}, line_tuning(1, 2, 9, 1, 13)},
      {{.batch = 2, .size = {3, 5, 7}, .kernel = {3, 3, 3}}, line_tuning(4, 2, 3, 3, 3)},
      {{.size = {11, 17}, .dilations = {3, 20, 1}}, line_tuning(1, 3, 1, 3, 3)},
      {{.size = {5, 12, 23}, .kernel = {2, 3, 5}, .strides = {2, 2, 1}, .dilations = {2, 3, 4}},
       line_tuning(2, 2, 4, 3, 5)},
      {{.size = {7, 20}, .kernel = {2, 7}, .strides = {1, 3, 1}}, line_tuning(1, 1, 4, 1, 7)}};
  for (auto [spec, tuning] : cases) {
    spec.weight_dtype = is_8bit(dtype) ? DType::int8 : dtype;
    tuning["dots"] = is_8bit(dtype) ? 1 : 0;
    check_variant(lines_variant(), tuning, convolution_trial(depthwise_spec(spec, dtype, 64)));
  }
}

TEST_CASE("depthwise kernels take channels-first tensors in one launch", "[variants][depthwise]") {
  const DType dtype = GENERATE(DType::float16, DType::int8);
  for (const Variant* variant : runnable_variants()) {
    const bool has_lines = variant == &lines_variant();
    if (!has_lines && variant->name() != "portable_depthwise_window") continue;
    ConvolutionSpec spec{.batch = 2, .size = {9, 11}, .strides = {2, 1, 1}, .channels_first = true};
    if (has_lines) {
      spec.size = {4, 9, 11};
      spec.kernel = {3, 2, 5};
    }
    const Trial trial = convolution_trial(depthwise_spec(spec, dtype, 6));
    const Tuning tuning = candidates_for(*variant, trial.layer).at(0);
    CHECK(variant->plan(trial.layer, device().info(), tuning).launches.size() == 1);
    check_variant(*variant, tuning, trial);
  }
}

TEST_CASE("the sliding window takes groups of two and four channels", "[variants][depthwise]") {
  const auto [dtype, groups] = GENERATE(
      table<DType, int64_t>({{DType::float32, 6}, {DType::float16, 12}, {DType::uint8, 6}}));
  const Variant& variant =
      **std::ranges::find(all_variants(), "portable_depthwise_window", &Variant::name);
  const Trial trial = convolution_trial({.dtype = dtype,
                                         .batch = 2,
                                         .size = {9, 11},
                                         .inputs = 24,
                                         .outputs = 24,
                                         .groups = groups,
                                         .strides = {1, 2, 1}});
  const std::vector<Tuning> tunings = candidates_for(variant, trial.layer);
  check_variant(variant, tunings.at(0), trial);
  check_variant(variant, tunings.back(), trial);
}

TEST_CASE("a GPU slides small depthwise windows, and takes large ones in patches", "[depthwise]") {
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, 90);
  const auto layer_of = [](const ConvolutionSpec& spec, DType dtype) {
    // Planning reads no inputs, so one image stands for a batch of them.
    Layer layer = convolution_trial(depthwise_spec(spec, dtype, 96)).layer;
    layer.inputs[0].shape[0] = layer.output.shape[0] = 16;
    std::get<Convolution>(layer.operation).batch = 16;
    return layer;
  };
  for (const ConvolutionSpec& spec :
       std::vector<ConvolutionSpec>{{.size = {800}, .kernel = {33}},
                                    {.size = {40, 40}, .kernel = {21, 21}},
                                    {.size = {8, 20, 20}, .kernel = {3, 3, 3}}}) {
    const Layer layer = layer_of(spec, DType::int8);
    CHECK(cheapest_for(layer, gpu) == "portable_depthwise_lines");
    CHECK(lines_variant().offers(layer, gpu).at(0).tuning.at("dots") == 1);
  }
  // Memory bounds this one, which leaves the estimates close.
  CHECK(cheapest_for(layer_of({.size = {112, 112}, .strides = {2, 2, 1}}, DType::float32), gpu) ==
        "portable_depthwise_window");
}

TEST_CASE("a sliding window's long loop is offered, so that stored tunings still find it",
          "[depthwise]") {
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, 90);
  const ConvolutionSpec spec{.size = {28, 28}, .kernel = {5, 5}, .activation = Function::swish};
  const Layer layer = convolution_trial(depthwise_spec(spec, DType::float16, 240)).layer;
  const std::vector<Tuning> tunings =
      tunings_of(choose_kernels(layer, gpu, "portable_depthwise_window").front().offers);
  const Tuning long_loop{{"channels", 2}, {"pixels", 7}, {"rows", 14}, {"ahead", 4}};
  CHECK(std::ranges::count(tunings, long_loop) == 1);
  CHECK(tunings.front() != long_loop);
}

}  // namespace convrun::test

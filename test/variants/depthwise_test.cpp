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

}  // namespace convrun::test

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

TEST_CASE("a GPU takes large depthwise windows in patches, and bytes by dot products",
          "[variants][depthwise]") {
  const DeviceInfo gpu = made_up_device(DeviceType::gpu, 90);
  for (const ConvolutionSpec& spec :
       std::vector<ConvolutionSpec>{{.batch = 4, .size = {800}, .kernel = {33}},
                                    {.batch = 4, .size = {40, 40}, .kernel = {21, 21}},
                                    {.batch = 4, .size = {8, 20, 20}, .kernel = {3, 3, 3}}}) {
    const Layer layer = convolution_trial(depthwise_spec(spec, DType::int8, 96)).layer;
    const Offer own = lines_variant().offers(layer, gpu).at(0);
    CHECK(own.tuning.at("dots") == 1);
    for (const Variant* other : all_variants()) {
      if (other->cannot_run_on(gpu) || other->cannot_serve(layer)) continue;
      for (const Offer& offer : other->offers(layer, gpu)) {
        if (offer.microseconds < own.microseconds) FAIL(other->name() << " is cheaper");
      }
    }
  }
}

}  // namespace convrun::test

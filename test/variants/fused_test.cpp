#include "harness/selftest/fused_trials.h"
#include "harness/selftest/trials.h"
#include "numerics/conventions.h"
#include "support/catch.h"
#include "support/shorthand.h"
#include "support/variant_check.h"
#include "variants/common/byte_steps.h"

namespace convrun::test {

TEST_CASE("every variant takes an epilogue that reads a tensor, and views", "[variants][fused]") {
  // A CPU takes seconds to compile each. Its other types are tried in the random graphs.
  const bool is_brief = device().info().type == DeviceType::cpu;
  for (const DType dtype : {DType::int8, DType::float32, DType::float16}) {
    if (is_brief && dtype == DType::float16) continue;
    for (const ConvolutionSpec& spec : convolution_families(dtype)) {
      if (is_brief && spec.groups == 1 && spec.outputs < 48) continue;
      check_all_variants(fused_trial(spec, /*has_views=*/true));
      if (!is_brief) check_all_variants(fused_trial(spec, /*has_views=*/false));
    }
  }
}

TEST_CASE("every variant takes a prologue, with an epilogue and views", "[variants][fused]") {
  for (const DType dtype : {DType::int8, DType::float16}) {
    if (device().info().type == DeviceType::cpu && dtype != DType::int8) continue;
    ConvolutionSpec spec = convolution_families(dtype).front();
    for (const Prologue form : {PROLOGUE_GATE, PROLOGUE_AFFINE_RELU, PROLOGUE_PICK})
      check_all_variants(with_prologue(fused_trial(spec, /*has_views=*/true), form));
    spec.kernel = {1, 1};
    check_all_variants(with_prologue(convolution_trial(spec), PROLOGUE_GATE));
  }
}

TEST_CASE("every variant writes rows that are no whole vectors into a view", "[variants][fused]") {
  for (const DType dtype : {DType::int8, DType::float16, DType::float32}) {
    if (device().info().type == DeviceType::cpu && dtype != DType::int8) continue;
    for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
             {.dtype = dtype, .kernel = {1, 1}, .inputs = 64, .outputs = 58},
             {.dtype = dtype, .inputs = 3, .outputs = 13},
             {.dtype = dtype, .inputs = 22, .outputs = 22, .groups = 22}}) {
      check_all_variants(fused_trial(spec, /*has_views=*/true));
    }
  }
}

TEST_CASE("an epilogue follows a transposed layer, a split sum and channels first",
          "[variants][fused]") {
  for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
           {.dtype = DType::int8,
         .kind = ConvolutionKind::transposed,
         .inputs = 32,
         .outputs = 48,
         .strides = {2, 2, 1}},
           {.dtype = DType::int8, .size = {2, 3}, .inputs = 320, .outputs = 21},
           {.dtype = DType::int8, .inputs = 32, .outputs = 48, .channels_first = true}}) {
    check_all_variants(fused_trial(spec, /*has_views=*/true));
  }
}

TEST_CASE("arithmetic on bytes is exact for every pair, as a formula and as a table",
          "[variants][fused]") {
  Tensor bytes(DType::int8, {256, 1});
  for (int64_t i = 0; i < 256; ++i) bytes.set_integer(i, i - 128);
  const std::vector<Tensor> inputs{bytes, bytes.reshaped({1, 256})};
  for (const std::string_view op : {"add", "sub", "mul", "div"}) {
    for (const Rounding rounding : kRoundings) {
      const Layer layer =
          load_layer(
              formatted(
                  R"("op": "{}", "rounding": "{}", "output": {{"scale": 0.0537, "zero_point": 9}},
          "inputs": [{{"shape": [256, 1], "dtype": "int8", "scale": 0.0311, "zero_point": -20}},
                     {{"shape": [1, 256], "dtype": "int8", "scale": 0.0173, "zero_point": 31}}])",
                  op, kRoundingNames.of(rounding)))
              .layer;
      CAPTURE(op, kRoundingNames.of(rounding));
      const std::optional<Blend> blend =
          blend_for(*layer.only_step(), pair_table(*layer.only_step()));
      CHECK((blend && !blend->lists_ties) == (op != "div"));
      check_all_variants({formatted("{} by {}", op, kRoundingNames.of(rounding)), layer, inputs});
    }
  }
}

TEST_CASE("a sum of bytes looks up the ties that round scales give it", "[variants][fused]") {
  Tensor bytes(DType::int8, {256, 1});
  for (int64_t i = 0; i < 256; ++i) bytes.set_integer(i, i - 128);
  const Layer layer = load_layer(R"("op": "add", "output": {"scale": 0.07, "zero_point": 3},
      "inputs": [{"shape": [256, 1], "dtype": "int8", "scale": 0.05, "zero_point": -5},
                 {"shape": [1, 256], "dtype": "int8", "scale": 0.031, "zero_point": 12}])")
                          .layer;
  CHECK(blend_for(*layer.only_step(), pair_table(*layer.only_step())).value_or(Blend()).lists_ties);
  check_all_variants({"round scales", layer, {bytes, bytes.reshaped({1, 256})}});
}

}  // namespace convrun::test

// Floats on wgmma are as right as plain multiply-adds make them.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/random.h"
#include "ops/reference.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/hopper.h"

namespace convrun::test {
namespace {

Tensor output_of(const Variant& variant, const Tuning& tuning, const Trial& trial) {
  const Layer& layer = trial.layer;
  Tensor output(layer.output.dtype, layer.output.shape);
  const Buffer results = device().upload(output.bytes());
  const std::vector<Executable> executables{
      device().bind(variant.plan(layer, device().info(), tuning),
                    {{device().upload(trial.inputs[0].bytes())}, {results}})};
  device().run(executables);
  device().download(results, output.writable_bytes());
  return output;
}

// Without a bias, which would hide small sums.
Trial bare_trial(const ConvolutionSpec& spec) {
  Trial trial = convolution_trial(spec);
  std::get<Convolution>(trial.layer.operation).bias = Tensor(DType::float32, {spec.outputs});
  return trial;
}

template <typename Change>
void change_elements(Tensor& tensor, const Change& change) {
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, change(tensor.at(i), i));
}

Tensor& weights_of(Trial& trial) { return std::get<Convolution>(trial.layer.operation).weights; }

// The root of the mean, over the pixels, of a pixel's squared error over its squared results.
double relative_error(const Tensor& actual, const Tensor& expected) {
  const int64_t channels = expected.shape().back();
  double total = 0;
  for (int64_t first = 0; first < expected.size(); first += channels) {
    double errors = 0;
    double results = 0;
    for (int64_t i = first; i < first + channels; ++i) {
      errors += std::pow(actual.at(i) - expected.at(i), 2);
      results += std::pow(expected.at(i), 2);
    }
    total += errors / results;
  }
  return std::sqrt(total * static_cast<double>(channels) / static_cast<double>(expected.size()));
}

// Layers for each of the three forms, with sums of 48 to 2304 terms.
std::vector<ConvolutionSpec> float32_layers() {
  return {{.size = {32, 32}, .kernel = {4, 4}, .inputs = 3, .outputs = 32},
          {.size = {32, 32}, .kernel = {1, 1}, .inputs = 64, .outputs = 128},
          {.size = {32, 32}, .kernel = {1, 1}, .inputs = 80, .outputs = 128},
          {.size = {32, 32}, .kernel = {5, 5}, .inputs = 16, .outputs = 3},
          {.size = {32, 32}, .inputs = 64, .outputs = 64},
          {.size = {32, 32}, .inputs = 256, .outputs = 64}};
}

// As it sums a large layer: in one piece.
Tensor plain_output(const Trial& trial) {
  const Choice plain = choose_kernels(trial.layer, device().info(), "portable_tiled").front();
  const auto splits = [](const Offer& offer) { return offer.tuning.at("splits"); };
  return output_of(*plain.variant, std::ranges::min(plain.offers, {}, splits).tuning, trial);
}

}  // namespace

TEST_CASE("split float32 is no less accurate than plain multiply-adds", "[variants][hopper]") {
  if (wgmma_variants().empty()) return;
  const std::string data = GENERATE("signed", "positive", "wide");
  for (const ConvolutionSpec& spec : float32_layers()) {
    Trial trial = bare_trial(spec);
    // In wide data each pixel, and each output's weights, have a scale of their own.
    const auto draw = [&](Tensor& tensor, int64_t run) {
      change_elements(tensor, [&](double value, int64_t i) {
        value *= 1 + static_cast<double>(random_bits(run, i) >> 40U) * 0x1p-24;  // fills its bits
        if (data == "wide")
          return std::ldexp(value, static_cast<int>(random_bits(7, i / run) % 53) - 26);
        return data == "positive" ? std::abs(value) : value;
      });
    };
    draw(trial.inputs[0], spec.inputs);
    draw(weights_of(trial), weights_of(trial).size() / spec.outputs);
    const Tensor expected = run_reference(trial.layer, trial.inputs);
    const double plain_error = relative_error(plain_output(trial), expected);
    for (const Variant* variant : wgmma_variants()) {
      const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
      if (tunings.empty()) continue;
      INFO(formatted("{}, {} data: {}", variant->name(), data, trial.description));
      const double error = relative_error(output_of(*variant, tunings.front(), trial), expected);
      CHECK(error / plain_error <= 1);
    }
  }
}

TEST_CASE("float32's special values come through the split", "[variants][hopper]") {
  if (wgmma_variants().empty()) return;
  // Inputs times the first and weights times the second, with the third strewn among the inputs.
  const auto [input_scale, weight_scale, strewn] =
      GENERATE(table<double, double, double>({{1, 1, HUGE_VAL},
                                              {1, 1, -HUGE_VAL},
                                              {1, 1, NAN},
                                              {1, 0x1p-4, FLT_MAX},
                                              {1, 1, 1e-40},
                                              {1e-36, 1, 0},
                                              {1e-39, 1, 0},
                                              {1e-42, 1e20, 0},
                                              {1e-19, 1e-19, 0},
                                              {1e36, 1e-20, 0}}));
  for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
           {.size = {20, 21}, .inputs = 40, .outputs = 70},
           {.size = {20, 21}, .inputs = 6, .outputs = 5, .channels_first = true}}) {
    Trial trial = bare_trial(spec);
    trial.description +=
        formatted(", scales {} and {}, with {}", input_scale, weight_scale, strewn);
    const auto draw = [&, scale = input_scale, special = strewn](double value, int64_t i) {
      return i % 499 == 0 ? special : value * scale;
    };
    change_elements(trial.inputs[0], draw);
    change_elements(weights_of(trial), [scale = weight_scale](double value, int64_t i) {
      return i % 7 == 0 ? 0 : value * scale;
    });
    for (const Variant* variant : wgmma_variants()) {
      const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
      if (!tunings.empty()) check_variant(*variant, tunings.front(), trial);
    }
  }
}

TEST_CASE("a float32 sum that overflows is infinite", "[variants][hopper]") {
  Trial trial = bare_trial({.kernel = {1, 1}, .inputs = 64, .outputs = 16});
  change_elements(trial.inputs[0],
                  [](double, int64_t i) { return i / 64 % 2 == 0 ? FLT_MAX : -FLT_MAX; });
  // Channel 0 gives the largest finite value, and the others more.
  change_elements(weights_of(trial), [](double, int64_t i) { return i % 64 <= i / 64 ? 1 : 0; });
  for (const Variant* variant : wgmma_variants()) {
    const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
    if (tunings.empty()) continue;
    const Tensor output = output_of(*variant, tunings.front(), trial);
    CHECK(output.at(0) == FLT_MAX);
    CHECK(output.at(16) == -FLT_MAX);
    for (int64_t channel = 1; channel < 16; ++channel) {
      CHECK(output.at(channel) == HUGE_VAL);
      CHECK(output.at(16 + channel) == -HUGE_VAL);
    }
  }
}

TEST_CASE("a NaN or an infinity stays in its group on tensor cores", "[variants][hopper]") {
  const auto [dtype, math] = GENERATE(table<DType, Math>({{DType::float32, Math::strict},
                                                          {DType::float32, Math::tf32},
                                                          {DType::float16, Math::strict}}));
  // Groups that are merged, merged and padded, and whose last cell reaches into the next.
  for (const auto& [inputs, outputs] : {std::pair{64, 64}, {24, 96}, {192, 512}}) {
    Trial trial = convolution_trial({.dtype = dtype,
                                     .batch = 3,
                                     .size = {17, 19},
                                     .inputs = inputs,
                                     .outputs = outputs,
                                     .groups = 8,
                                     .math = math});
    change_elements(trial.inputs[0], [](double value, int64_t i) {
      return i % 1009 != 0 ? value : std::array{double{NAN}, HUGE_VAL, -HUGE_VAL}[i % 3];
    });
    for (const Variant* variant : runnable_variants()) {
      const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
      if (!variant->name().starts_with("nvidia") || tunings.empty()) continue;
      check_variant(*variant, tunings.front(), trial);
      check_variant(*variant, tunings.back(), trial);
    }
  }
}

}  // namespace convrun::test

#include <algorithm>
#include <set>

#include "core/random.h"
#include "harness/selftest/plan_check.h"
#include "harness/selftest/trials.h"
#include "support/catch.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

// A GPU compiles several times faster than PoCL, and has more variants to try.
size_t effort(size_t on_cpu, size_t on_gpu) {
  return device().info().type == DeviceType::cpu ? on_cpu : on_gpu;
}

// The first layer of the families that the variant serves, after `change`.
template <typename Change>
void check_each_variant(DType dtype, const Change& change) {
  bool served = runnable_variants().size() == 1;  // CONVRUN_TEST_KERNEL may name any
  for (const Variant* variant : runnable_variants()) {
    for (ConvolutionSpec spec : convolution_families(dtype)) {
      change(spec);
      const Trial trial = convolution_trial(spec);
      const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
      if (tunings.empty()) continue;
      check_variant(*variant, tunings.front(), trial);
      served = true;
      break;
    }
  }
  CHECK(served);
}

void check_tile_edges(const Variant& variant, ConvolutionSpec spec, const Tuning& tile) {
  const bool depthwise = spec.groups > 1;
  const int64_t usual_outputs = spec.outputs;
  for (const int64_t beyond : {-1, 0, 1}) {
    spec.batch = 1;
    spec.size = {2, std::max<int64_t>(tile.at("pixels") + beyond, 1)};
    // As near the tile's edge as the variant takes: some need whole vectors, or few channels.
    for (const int64_t outputs : {tile.at("channels") + beyond, tile.at("channels") + 16 * beyond,
                                  usual_outputs + beyond}) {
      spec.outputs = std::max<int64_t>(outputs, 1);
      if (depthwise) spec.inputs = spec.groups = spec.outputs;
      const Trial trial = convolution_trial(spec);
      const std::vector<Tuning> tunings = candidates_for(variant, trial.layer);
      if (tunings.empty()) continue;
      const auto same = std::find_if(tunings.begin(), tunings.end(), [&](const Tuning& tuning) {
        return tuning.at("pixels") == tile.at("pixels") &&
               tuning.at("channels") == tile.at("channels");
      });
      check_variant(variant, same == tunings.end() ? tunings.front() : *same, trial);
      break;
    }
  }
}

}  // namespace

TEST_CASE("convolutions are right below, at and above each tile", "[variants][edges]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::int8);
  for (const Variant* variant : runnable_variants()) {
    for (const ConvolutionSpec& spec : convolution_families(dtype)) {
      std::set<std::pair<int64_t, int64_t>> tried;
      for (const Tuning& tile : candidates_for(*variant, convolution_trial(spec).layer)) {
        if (tried.size() == effort(dtype == DType::float32 ? 3 : 1, 6)) break;
        if (tried.emplace(tile.at("pixels"), tile.at("channels")).second)
          check_tile_edges(*variant, spec, tile);
      }
      if (!tried.empty()) break;
    }
  }
}

TEST_CASE("random convolutions are right under any candidate", "[variants][random]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::uint8, DType::int8);
  for (uint64_t round = 0; round < effort(8, 30); ++round) {
    const uint64_t seed = 100 * round + static_cast<uint64_t>(dtype);
    const Trial trial = convolution_trial(random_spec(dtype, seed));
    for (const Variant* variant : runnable_variants()) {
      const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
      if (tunings.empty()) continue;
      const size_t pick = round % effort(4, 2) == 0 ? random_bits(seed, 99) % tunings.size() : 0;
      check_variant(*variant, tunings[pick], trial);
    }
  }
}

TEST_CASE("quantized 9x9 windows hang over every edge", "[variants][shapes]") {
  const DType dtype = GENERATE(DType::uint8, DType::int8);
  const int64_t stride = GENERATE(1, 2);
  for (const auto& [inputs, outputs] : {std::pair{3, 16}, std::pair{16, 3}}) {
    check_all_variants(convolution_trial({.dtype = dtype,
                                          .size = {7, 12},
                                          .kernel = {9, 9},
                                          .inputs = inputs,
                                          .outputs = outputs,
                                          .strides = {stride, stride, 1},
                                          .padding = {PadMode::given, {8, 2, 0}, {3, 10, 0}}}));
  }
}

TEST_CASE("a 3-D layer of one plane may read only padding", "[variants][shapes]") {
  check_all_variants(convolution_trial({.size = {1, 5, 6},
                                        .kernel = {1, 3, 3},
                                        .inputs = 16,
                                        .outputs = 16,
                                        .groups = 16,
                                        .strides = {3, 1, 1},
                                        .padding = {PadMode::given, {1, 1, 1}, {1, 1, 1}}}));
}

TEST_CASE("a stride may be far longer than the input", "[variants][shapes]") {
  for (const int64_t groups : {1, 16}) {
    check_all_variants(convolution_trial({.inputs = 16,
                                          .outputs = 16,
                                          .groups = groups,
                                          .strides = {1, 1 << 24, 1},
                                          .padding = {}}));
  }
}

TEST_CASE("the largest sums of bytes are exact", "[variants][shapes]") {
  const DType weights = GENERATE(DType::uint8, DType::int8);
  // Products come in runs of many taps, of one, and of part of one.
  for (const int64_t inputs : {43, 259, 608}) {
    const Trial trial = extreme_bytes_trial({.inputs = inputs, .outputs = 16}, weights);
    for (const Variant* variant : runnable_variants()) {
      std::set<int64_t> tried;
      for (const Tuning& tuning : candidates_for(*variant, trial.layer)) {
        if (tried.insert(tuning.contains("dots") ? tuning.at("dots") : 0).second)
          check_variant(*variant, tuning, trial);
      }
    }
  }
  for (const int64_t taps : {258, 259}) {
    check_all_variants(extreme_bytes_trial(
        {.size = {300}, .kernel = {taps}, .inputs = 16, .outputs = 16, .groups = 16}, weights));
  }
}

TEST_CASE("layers of many tiles are right", "[variants][shapes]") {
  if (device().info().type == DeviceType::cpu) {
    WARN("skipped on a CPU, whose kernels keep no state between tiles");
    return;
  }
  const DType dtype = GENERATE(DType::float16, DType::uint8);
  for (const ConvolutionSpec& spec : std::vector<ConvolutionSpec>{
           {.dtype = dtype, .batch = 40, .size = {56, 56}, .inputs = 32, .outputs = 64},
           {.dtype = dtype, .batch = 96, .size = {14, 14}, .inputs = 272, .outputs = 256},
           {.dtype = dtype,
           .batch = 37,
           .size = {56, 56},
           .kernel = {1, 1},
           .inputs = 144,
           .outputs = 192},
           {.dtype = dtype,
           .batch = 12,
           .size = {224, 224},
           .kernel = {7, 7},
           .inputs = 3,
           .outputs = 64,
           .strides = {2, 2, 1}},
           {.dtype = dtype, .size = {400, 400}, .kernel = {9, 9}, .inputs = 32, .outputs = 3},
           {.dtype = dtype,
           .batch = 3,
           .size = {8, 56, 56},
           .kernel = {3, 3, 3},
           .inputs = 16,
           .outputs = 32},
           {.dtype = dtype,
           .batch = 16,
           .size = {56, 56},
           .kernel = {5, 5},
           .inputs = 96,
           .outputs = 96,
           .groups = 96}}) {
    check_all_variants(convolution_trial(spec));
  }
}

TEST_CASE("fully connected and transposed layers run on every matrix kernel",
          "[variants][shapes]") {
  const DType dtype = GENERATE(DType::float16, DType::int8);
  check_all_variants(convolution_trial({.dtype = dtype,
                                        .kind = ConvolutionKind::fully_connected,
                                        .batch = 5,
                                        .inputs = 1000,
                                        .outputs = 37}));
  // A stride above the kernel leaves cells that hold only the bias.
  check_all_variants(convolution_trial({.dtype = dtype,
                                        .kind = ConvolutionKind::transposed,
                                        .kernel = {2, 4},
                                        .inputs = 32,
                                        .outputs = 48,
                                        .strides = {3, 2, 1}}));
}

TEST_CASE("every convention is exact on rounding ties", "[variants][epilogue]") {
  const Rounding rounding = GENERATE(from_range(kRoundings));
  for (const bool exact_ties : {true, false}) {
    check_each_variant(DType::int8, [&](ConvolutionSpec& spec) {
      spec.rounding = rounding;
      spec.exact_ties = exact_ties;
    });
  }
  check_all_variants(convolution_trial({.dtype = DType::uint8,
                                        .kind = ConvolutionKind::fully_connected,
                                        .batch = 2000,
                                        .inputs = 2,
                                        .outputs = 16,
                                        .rounding = rounding,
                                        .exact_ties = true}));
}

TEST_CASE("rescales far from the usual range are exact", "[variants][epilogue]") {
  const float gain = GENERATE(1e-5F, 3000.0F);
  check_each_variant(DType::uint8, [&](ConvolutionSpec& spec) { spec.gain = gain; });
}

TEST_CASE("8-bit types mix, with zero points on every tensor", "[variants][epilogue]") {
  const DType output = GENERATE(DType::int8, DType::int32);
  check_each_variant(DType::uint8, [&](ConvolutionSpec& spec) {
    spec.weight_dtype = DType::int8;
    spec.weight_zero_points = true;
    spec.output_dtype = output;
  });
}

TEST_CASE("activations fuse into every convolution", "[variants][epilogue]") {
  const DType dtype = GENERATE(DType::float16, DType::int8);
  const Function function = GENERATE(Function::hard_swish, Function::prelu);
  check_each_variant(dtype, [&](ConvolutionSpec& spec) { spec.activation = function; });
  if (function != Function::prelu) return;
  check_each_variant(dtype, [&](ConvolutionSpec& spec) {
    spec.activation = function;
    spec.slope_per_element = spec.channels_first = true;
  });
}

TEST_CASE("tf32 stays within its tolerance", "[variants][epilogue]") {
  check_each_variant(DType::float32, [](ConvolutionSpec& spec) { spec.math = Math::tf32; });
}

}  // namespace convrun::test

// The wgmma variants' ways in and out of the kernel. Without a Hopper card nothing runs here, and
// hopper_planning_test.cpp and assembly_test.cpp are all the checks there are.

#include <functional>
#include <set>

#include "support/catch.h"
#include "support/hopper.h"

namespace convrun::test {
namespace {

const Padding kNoPadding{};

// With each wgmma variant's best tile, and with one from the middle of its list.
void check_on_hopper(const Trial& trial) {
  for (const Variant* variant : wgmma_variants()) {
    const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
    if (tunings.empty()) continue;
    check_variant(*variant, tunings.front(), trial);
    check_variant(*variant, tunings[tunings.size() / 2], trial);
  }
}

void check_on_hopper(DType dtype, const std::vector<ConvolutionSpec>& specs) {
  if (wgmma_variants().empty()) return;
  for (ConvolutionSpec spec : specs) {
    spec.dtype = dtype;
    check_on_hopper(convolution_trial(spec));
  }
}

// Of nvidia_wgmma's tiles that are wanted, the best for each value of a parameter.
void check_each_on_hopper(const Trial& trial, const std::string& parameter,
                          const std::function<bool(const Tuning&)>& is_wanted) {
  for (const Variant* variant : wgmma_variants()) {
    if (variant->name() != "nvidia_wgmma") continue;
    std::set<int64_t> tried;
    for (const Tuning& tuning : candidates_for(*variant, trial.layer)) {
      if (is_wanted(tuning) && tried.insert(tuning.at(parameter)).second)
        check_variant(*variant, tuning, trial);
    }
    INFO(trial.description);
    CHECK_FALSE(tried.empty());
  }
}

}  // namespace

TEST_CASE("wgmma reads and writes channels-first tensors", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::uint8);
  // Widths that take vectors of 8, 4, 2 and 1 pixels, and enough images for many tiles.
  std::vector<ConvolutionSpec> specs{
      {.batch = 30, .size = {40, 56}, .inputs = 48, .outputs = 64},
      {.batch = 9, .size = {28, 28}, .kernel = {5, 5}, .inputs = 24, .outputs = 100},
      {.batch = 70, .size = {14, 14}, .kernel = {1, 1}, .inputs = 200, .outputs = 130},
      {.batch = 50, .size = {20, 22}, .kernel = {1, 1}, .inputs = 200, .outputs = 70},
      {.batch = 2, .size = {8, 9}, .kernel = {1, 1}, .inputs = 12, .outputs = 20},
      {.batch = 5, .size = {7, 7}, .inputs = 136, .outputs = 64, .groups = 2},
      {.batch = 3, .size = {30, 32}, .inputs = 32, .outputs = 40, .strides = {2, 2, 1}},
      {.batch = 2, .size = {6, 10, 12}, .kernel = {3, 3, 3}, .inputs = 16, .outputs = 8},
      {.batch = 9,
       .size = {96, 96},
       .kernel = {7, 7},
       .inputs = 3,
       .outputs = 64,
       .strides = {2, 2, 1}}};
  for (ConvolutionSpec& spec : specs) spec.channels_first = true;
  check_on_hopper(dtype, specs);
}

TEST_CASE("wgmma turns a channels-first input into channels-last results", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::int8);
  Trial trial = convolution_trial({.dtype = dtype,
                                   .batch = 4,
                                   .size = {50, 60},
                                   .kernel = {5, 5},
                                   .inputs = 3,
                                   .outputs = 32,
                                   .strides = {2, 2, 1}});
  trial.inputs[0] = trial.inputs[0].transposed({0, 3, 1, 2});
  trial.layer.inputs[0].shape = trial.inputs[0].shape();
  std::get<Convolution>(trial.layer.operation).input_channels_first = true;
  check_on_hopper(trial);
}

TEST_CASE("wgmma takes pixels of any alignment", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::int8);
  check_on_hopper(dtype,
                  {{.batch = 90, .size = {28, 28}, .kernel = {1, 1}, .inputs = 58, .outputs = 58},
                   {.batch = 3, .size = {14, 14}, .inputs = 116, .outputs = 116},
                   {.batch = 7, .size = {40, 40}, .kernel = {1, 1}, .inputs = 255, .outputs = 255},
                   {.batch = 2, .size = {9, 11}, .inputs = 216, .outputs = 216, .groups = 3}});
}

TEST_CASE("wgmma stores whole runs of unaligned pixels", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float16, DType::int8);
  if (wgmma_variants().empty()) return;
  // Each ends within a piece.
  for (const auto& [images, outputs] : {std::pair{41, 255}, {99, 117}, {99, 58}, {99, 3}}) {
    const Trial trial = convolution_trial({.dtype = dtype,
                                           .batch = images,
                                           .size = {27, 27},
                                           .kernel = {1, 1},
                                           .inputs = 48,
                                           .outputs = outputs});
    check_each_on_hopper(trial, "teams", [all = outputs](const Tuning& tuning) {
      return tuning.at("channels") >= all && tuning.at("width") % 16 == 0;
    });
  }
}

TEST_CASE("wgmma shares a patch among dilated rows", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::uint8);
  if (wgmma_variants().empty()) return;
  for (ConvolutionSpec spec : std::vector<ConvolutionSpec>{
           {.batch = 20, .size = {33, 33}, .inputs = 160, .outputs = 80, .dilations = {6, 6, 1}},
           {.size = {40, 300}, .inputs = 32, .outputs = 30, .dilations = {12, 3, 1}},
           {.size = {21, 20}, .inputs = 16, .dilations = {2, 2, 1}, .channels_first = true}}) {
    spec.dtype = dtype;
    check_each_on_hopper(convolution_trial(spec), "shared",
                         [](const Tuning& tuning) { return tuning.contains("gap"); });
  }
}

TEST_CASE("warps share the long sums of a few pixels", "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float16, DType::uint8);
  for (const Variant* variant : runnable_variants()) {
    if (variant->name() != "nvidia_mma_few_pixels") continue;
    const Trial trial = convolution_trial({.dtype = dtype,
                                           .size = {7, 9},
                                           .inputs = 400,
                                           .outputs = 75,
                                           .weight_dtype = is_8bit(dtype) ? DType::int8 : dtype});
    const std::vector<Tuning> tunings = candidates_for(*variant, trial.layer);
    for (const size_t index : {size_t{0}, tunings.size() / 2, tunings.size() - 1})
      check_variant(*variant, tunings.at(index), trial);
  }
}

TEST_CASE("wgmma takes windows that tile the input, and strides that skip it",
          "[variants][hopper]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::uint8);
  std::vector<ConvolutionSpec> specs{
      {.batch = 5,
       .size = {64, 48},
       .kernel = {16, 16},
       .inputs = 3,
       .outputs = 192,
       .strides = {16, 16, 1}},
      {.batch = 3,
       .size = {28, 28},
       .kernel = {2, 2},
       .inputs = 96,
       .outputs = 80,
       .strides = {2, 2, 1}},
      {.batch = 2,
       .size = {13, 20},
       .kernel = {3, 4},
       .inputs = 3,
       .outputs = 32,
       .strides = {2, 4, 1}},
      {.batch = 6,
       .size = {28, 28},
       .kernel = {1, 1},
       .inputs = 256,
       .outputs = 64,
       .strides = {2, 2, 1}},
      {.batch = 2, .size = {25, 45}, .inputs = 32, .outputs = 32, .strides = {9, 10, 1}}};
  for (ConvolutionSpec& spec : specs) spec.padding = kNoPadding;
  check_on_hopper(dtype, specs);
}

TEST_CASE("wgmma keeps its rings in step over many float32 tiles", "[variants][hopper]") {
  check_on_hopper(
      DType::float32,
      {{.batch = 20, .size = {56, 56}, .inputs = 32, .outputs = 64},
       {.batch = 48, .size = {14, 14}, .inputs = 272, .outputs = 256},
       {.batch = 24, .size = {56, 56}, .inputs = 64, .outputs = 128, .strides = {2, 2, 1}},
       {.size = {200, 200}, .kernel = {9, 9}, .inputs = 32, .outputs = 3},
       {.kind = ConvolutionKind::transposed,
        .batch = 8,
        .size = {32, 32},
        .kernel = {4, 4},
        .inputs = 64,
        .outputs = 96,
        .groups = 2,
        .strides = {2, 2, 1}}});
}

}  // namespace convrun::test

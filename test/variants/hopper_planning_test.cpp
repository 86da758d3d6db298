#include <algorithm>

#include "config/config_batch.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/shorthand.h"
#include "support/variant_check.h"
#include "variants/common/tensor_cores.h"
#include "variants/wgmma/search.h"

namespace convrun::test {
namespace {

DeviceInfo nvidia(int sm) { return made_up_device(DeviceType::gpu, sm); }

void check_tiling(const wgmma::Problem& problem, const wgmma::Tiling& t) {
  const wgmma::BoxTile& shape = t.shape;
  const int64_t barriers =
      8 * (3 * t.patch_stages + 2 * t.weight_stages + shape.teams + shape.consumers() + 1);
  const int64_t local_bytes = shape.blocks * shape.teams * t.staging_bytes +
                              t.patch_stages * t.patch_bytes +
                              t.weight_stages * t.step_taps * t.tap_bytes + barriers;
  const bool keeps_its_channels = !t.resident_weights || t.work_groups % t.channel_tiles == 0;
  // A stage is released only once the next one is in use.
  const bool never_deadlocks = (t.resident_weights || t.weight_stages >= 2) &&
                               (t.patch_stages >= 2 || t.tile_patches() == 1);
  const bool covers = t.tiles_x * shape.width >= problem.geometry.x.output &&
                      t.columns >= shape.width * shape.rows * shape.planes;
  const bool is_sound = local_bytes <= 227 * 1024 && t.columns <= 256 && t.columns % 16 == 0 &&
                        keeps_its_channels && never_deadlocks && covers;
  CHECK(is_sound);
}

}  // namespace

TEST_CASE("each kind of layer gets its kernel on NVIDIA", "[planning]") {
  const auto kernel = [](int sm, const std::string& dtype, const std::string& keys) {
    const LoadedLayer loaded = load_layer(
        formatted(R"("op": "conv2d", "pads": 1, "input": {{"dtype": "{}", {})", dtype, keys));
    return std::string(choose_kernels(loaded.layer, nvidia(sm), "").front().variant->name());
  };
  const std::string dense = R"("shape": [32, 28, 28, 64]}, "weights": {"shape": [64, 3, 3, 64]})";
  CHECK(kernel(90, "float16", dense) == "nvidia_wgmma");
  CHECK(kernel(86, "float16", dense) == "nvidia_mma");
  CHECK(kernel(86, "float16",
               R"("shape": [1, 7, 7, 256]}, "weights": {"shape": [256, 3, 3, 256]})") ==
        "nvidia_chain");
  CHECK(kernel(75, "float16", dense) == "portable_tiled");
  CHECK(kernel(90, "float32", dense) == "nvidia_wgmma");
  CHECK(kernel(90, "float32", dense + R"(, "math": "fma")") == "portable_tiled");
  CHECK(kernel(86, "float32", dense) == "portable_tiled");
  CHECK(kernel(86, "float32", dense + R"(, "math": "tf32")") == "nvidia_mma");
  CHECK(kernel(90, "float16", R"("shape": [1, 64, 64, 3]}, "weights": {"shape": [32, 5, 5, 3]})") ==
        "nvidia_wgmma_thin_input");
  CHECK(
      kernel(90, "float16", R"("shape": [1, 64, 64, 32]}, "weights": {"shape": [3, 9, 9, 32]})") ==
      "nvidia_wgmma_thin_output");
  CHECK(kernel(90, "float16",
               R"("shape": [1, 7, 7, 512]}, "weights": {"shape": [512, 3, 3, 512]})") ==
        "nvidia_mma_few_pixels");
  const std::string grouped =
      R"("shape": [32, 28, 28, 128]}, "weights": {"shape": [128, 3, 3, 4]}, "groups": 32)";
  CHECK(kernel(90, "float16", grouped) == "nvidia_wgmma");
  CHECK(kernel(90, "float32", grouped) == "portable_depthwise_window");
  CHECK(kernel(90, "float16",
               R"("shape": [1, 28, 28, 32]}, "weights": {"shape": [32, 3, 3, 1]}, "groups": 32)") ==
        "portable_depthwise_window");
}

TEST_CASE("every wgmma tiling fits the hardware and can run to its end", "[planning]") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const ConvolutionSpec spec = random_spec(
        std::array{DType::float16, DType::uint8, DType::float32, DType::float16}[seed % 4], seed);
    const Trial trial = convolution_trial(spec);
    const Layer& layer = trial.layer;
    INFO(trial.description);
    const auto passes = packed_passes(layer, {tensor_core_packing(layer, 64).merged_groups});
    const auto problems =
        wgmma::problems_of(wgmma::Form::plain, layer, passes, weight_planes(layer));
    // Few compute units give each work-group many tiles.
    DeviceInfo gpu = nvidia(90);
    const int64_t units = gpu.compute_units = seed % 3 == 0 ? 132 : 3;
    const std::vector<Tuning> tunings = tunings_of(wgmma::search(problems, gpu));
    CHECK_FALSE(tunings.empty());
    for (const Tuning& tuning : tunings) {
      INFO(to_string(tuning));
      check_tiling(problems.back(),
                   wgmma::tile(problems.back(), wgmma::shape_of(tuning), units).value());
    }
  }
}

TEST_CASE("the benchmark layers take at most twice their tensors in device memory", "[planning]") {
  Batch batch;
  add_config(batch, "configs/bench/int8.json", {});
  REQUIRE(batch.size() == 45);
  for (const Entry& entry : batch) {
    const Layer layer = entry.load({}).layer;
    const Choice choice = choose_kernels(layer, nvidia(90), "").front();
    const Plan plan = choice.variant->plan(layer, nvidia(90), choice.tuning);
    int64_t extra = 0;
    for (const Tensor& constant : plan.constants) extra += std::ssize(constant.bytes());
    for (const int64_t bytes : plan.scratch_bytes) extra += bytes;
    INFO(entry.name);
    CHECK(static_cast<double>(extra) <= byte_count(layer));
    // This one's passes read two different sets of inputs.
    CHECK(plan.launches.size() == (entry.name == "vocoder_up" ? 2 : 1));
  }
}

}  // namespace convrun::test

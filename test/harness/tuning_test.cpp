#include <algorithm>
#include <thread>

#include "harness/timing.h"
#include "harness/tuner.h"
#include "io/cache_folder.h"
#include "ops/reference.h"
#include "runtime/tuning_store.h"
#include "support/catch.h"
#include "support/faulty_variant.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

constexpr const char* kLayer =
    R"("op": "conv2d", "pads": 1, "strides": [2, 1], "activation": "relu",
  "input": {"shape": [1, 12, 12, 8]}, "weights": {"shape": [16, 3, 3, 8]})";

}  // namespace

TEST_CASE("the tuner rejects a fast candidate whose output is wrong", "[variants][tuning]") {
  const LoadedLayer loaded = load_layer(
      R"("op": "conv2d", "input": {"shape": [1, 60, 60, 8]}, "weights": {"shape": [16, 3, 3, 8]})");
  const Choice real = choose_kernels(loaded.layer, device().info(), "portable_direct").front();
  const Faulty lazy([](Launch& launch) { launch.work_groups = 1; });
  const Choice wrong{&lazy, real.tuning, "", lazy.offers(loaded.layer, device().info())};
  const Tensor expected = run_reference(loaded.layer, loaded.inputs());
  const TuningTask task{loaded.layer,
                        device().info(),
                        {device().upload(loaded.inputs()[0].bytes())},
                        {expected, tolerance_for({}, expected.dtype(), expected)},
                        0,
                        {}};

  const TuningOutcome outcome = tune_layer(device(), task, {wrong, real});
  CHECK(outcome.winner.variant == real.variant);
  REQUIRE_FALSE(outcome.rejections.empty());
  CHECK(outcome.rejections.front() == Containing{"are wrong"});
  CHECK(error_of([&] { tune_layer(device(), task, {wrong}); }) == Containing{"no candidate"});
}

TEST_CASE("stored tuning is found by keys that never change", "[harness]") {
  CHECK(tuning_signature(load_layer(kLayer).layer) ==
        "float32[1,12,12,8] -> float32[1,6,12,16] channel_axis=3 convolution float32[16,3,3,8] "
        "groups=1 relu strict s1d1p0 s2d1p1 s1d1p1");
  CHECK(cache_stem("a") == "af63dc4c8601ec8c");
}

TEST_CASE("a benchmark ends on a driver that reports no times", "[harness]") {
  int64_t launches = 0;
  const Train untimed = [&](int64_t count) {
    launches += count;
    REQUIRE(launches < 200);
    std::this_thread::sleep_for(std::chrono::milliseconds(count));
    return 0.0;
  };
  CHECK(time_thoroughly(untimed, 2).median == 0);
}

TEST_CASE("a benchmark leaves out its warm-up, and divides trains by their length", "[harness]") {
  int64_t calls = 0;
  const Timing timing = time_thoroughly(
      [&](int64_t count) { return static_cast<double>(count) * (calls++ == 0 ? 900 : 50); }, 20);
  CHECK(timing.median == 50);
  CHECK(timing.max == 50);
  CHECK(timing.runs == 400);
}

}  // namespace convrun::test

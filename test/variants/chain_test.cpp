// Chains of links. Without an NVIDIA GPU, Oclgrind runs their plain forms: PoCL takes minutes to
// compile so many barriers.

#include <set>

#include "compare/comparison.h"
#include "graph/passes.h"
#include "harness/selftest/fused_trials.h"
#include "harness/selftest/trials.h"
#include "harness/whole_passes.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/net.h"
#include "support/shorthand.h"
#include "support/variant_check.h"
#include "variants/chain/plans.h"
#include "variants/chain/tiling.h"

namespace convrun::test {
namespace {

// Each test has its own, since Oclgrind crashes if a device is still open at exit.
struct ChainDevice {
  Device device{chosen_device()};
  bool has_tensor_cores = device.info().nvidia_sm >= 80;
  DeviceInfo planned_for = has_tensor_cores ? device.info() : small_device(DeviceType::gpu);

  ChainDevice() {
    if (!has_tensor_cores) planned_for.compute_units = 1;  // all that is sure to run at once
  }

  [[nodiscard]] bool runs_chains() const {
    if (has_tensor_cores || device.info().name.starts_with("Oclgrind")) return true;
    WARN("skipped chains on " + device.info().name);
    return false;
  }

  void check_as_links(const std::function<std::vector<Trial>(DType)>& trials_in);
  NetworkResult run_as_links(const Net& net, int64_t work_groups);
};

// As an importer writes it: in float32, between casts.
Trial norm_trial(int64_t channels, DType dtype) {
  Net net;
  const ValueId x = net.input({5, channels}, dtype);
  const ValueId scale = net.constant({channels}, dtype);
  const std::string mean = R"("op": "mean", "axes": [1], "keep_axes": true)";
  const auto cast = [&](ValueId value, DType to) {
    return net.add(formatted(R"("op": "cast", "output": {{"dtype": "{}"}})", name_of(to)), {value});
  };
  const auto activated = [&](const char* function, ValueId value) {
    return net.add(formatted(R"("op": "activation", "activation": "{}")", function), {value});
  };
  const ValueId wide = cast(x, DType::float32);
  const ValueId centred = net.add(R"("op": "sub")", {wide, net.add(mean, {wide})});
  const ValueId factor = activated("rsqrt", net.add(mean, {activated("square", centred)}));
  const ValueId normal = cast(net.add(R"("op": "mul")", {centred, factor}), dtype);
  net.keep(net.add(R"("op": "mul")", {normal, scale}));
  optimise(net.graph);
  REQUIRE(net.graph.nodes().size() == 1);
  return {"a norm", net.graph.node(net.graph.nodes().front()).layer, {net.inputs.at(x)}};
}

std::vector<Trial> convolution_links(DType dtype, Prologue form) {
  std::vector<Trial> trials;
  for (ConvolutionSpec spec : std::vector<ConvolutionSpec>{
           {.batch = 2, .size = {3, 3}, .kernel = {1, 1}, .inputs = 40, .outputs = 24},
           {.size = {5, 3}, .inputs = 8, .outputs = 20, .strides = {1, 2, 1}},
           {.size = {4, 3}, .inputs = 6, .outputs = 10, .groups = 2, .dilations = {2, 1, 1}},
           {.batch = 2, .size = {3, 4}, .inputs = 20, .outputs = 20, .groups = 20},
           {.size = {4, 5}, .kernel = {5, 7}, .inputs = 7, .outputs = 7, .groups = 7}}) {
    spec.dtype = dtype;
    const Trial fused = fused_trial(spec, /*has_views=*/true);
    if (form == NO_PROLOGUE) {
      trials.insert(trials.end(), {convolution_trial(spec), fused});
    } else if (spec.groups < spec.inputs) {
      trials.push_back(with_prologue(fused, form));
    }
  }
  return trials;
}

std::vector<Trial> weightless_links(DType dtype) {
  std::vector<Trial> trials;
  for (const int channels : {4, 24, 200}) trials.push_back(norm_trial(channels, dtype));
  // More vectors of channels than a warp has lanes.
  trials.push_back(json_trial(formatted(
      R"({{"op": "mean", "input": {{"shape": [2, 3, 3, 300], "dtype": "{}"}}}})", name_of(dtype))));
  for (const int channels : {12, 5}) {
    const std::string input =
        formatted(R"({{"shape": [2, 5, 4, {}], "dtype": "{}"}})", channels, name_of(dtype));
    for (const char* keys :
         {R"("op": "max_pool", "kernel": 3, "strides": 2, "pads": "same")",
          R"("op": "average_pool", "kernel": 3, "pads": 1)", R"("op": "mean", "axes": [1, 2])",
          R"("op": "activation", "activation": "hard_swish")"}) {
      trials.push_back(json_trial(formatted(R"({{{}, "input": {}}})", keys, input)));
    }
    trials.push_back(json_trial(formatted(R"({{"op": "add", "inputs": [{0}, {0}]}})", input)));
  }
  return trials;
}

// A stem, and two blocks with squeeze-and-excite and a residual.
Net small_network() {
  Net net;
  ValueId x = net.conv(net.input({1, 4, 3, 3}, DType::float16), 16, 3);
  for (int block = 0; block < 2; ++block) {
    const ValueId wide = net.add(R"("op": "max_pool", "kernel": 3, "pads": 1)", {net.conv(x, 40)});
    const ValueId squeezed = net.conv(net.add(R"("op": "mean", "keep_axes": true)", {wide}), 6);
    const ValueId gate =
        net.add(R"("op": "activation", "activation": "sigmoid")", {net.conv(squeezed, 40)});
    x = net.add(R"("op": "add")", {x, net.conv(net.add(R"("op": "mul")", {wide, gate}), 16)});
  }
  net.keep(x);
  optimise(net.graph);
  return net;
}

// Runs each step alone, then times the passes. The result must be the reference's.
NetworkResult ChainDevice::run_as_links(const Net& net, int64_t work_groups) {
  const Schedule schedule = schedule_of(net.graph);
  std::vector<chain::TunedLayer> layers;
  layers.reserve(schedule.steps.size());
  for (const Step& step : schedule.steps) {
    const auto tilings = chain::tilings_of(chain::task_of(step.layer).value(), planned_for);
    layers.push_back({&step.layer, tilings.front().tuning()});
  }
  std::vector<Plan> plans = chain::link_plans(layers, planned_for);
  plans.front().launches.front().work_groups = work_groups;

  const std::vector<std::vector<int64_t>> no_scratch(plans.size());
  Executor executor(device, schedule, map_memory(schedule, no_scratch, device.info()));
  for (const auto& [id, input] : net.inputs)
    executor.buffer(schedule.storage_of[id].value()) = device.upload(input.bytes());
  for (size_t step = 0; step < plans.size(); ++step) executor.bind(step, plans[step]);
  executor.run_passes(1);
  CHECK(executor.launches() == std::ssize(plans));

  NetworkResult result;
  time_whole_passes(executor, device, schedule, {}, result);
  for (const auto& [id, expected] : evaluate(net.graph, net.inputs)) {
    Tensor output(expected.dtype(), expected.shape());
    device.download(executor.buffer(schedule.storage_of[id].value()), output.writable_bytes());
    CHECK(compare(output, expected, {2e-3 * largest_finite(expected), 0}).differing == 0);
  }
  return result;
}

// All share one program.
void ChainDevice::check_as_links(const std::function<std::vector<Trial>(DType)>& trials_in) {
  if (!runs_chains()) return;
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    if (!has_tensor_cores && dtype != DType::float16) continue;
    const std::vector<Trial> trials = trials_in(dtype);
    std::vector<const Trial*> tried;
    std::vector<chain::TunedLayer> layers;
    for (const Trial& trial : trials) {
      INFO(trial.description);
      const std::optional<chain::Task> task = chain::task_of(trial.layer);
      REQUIRE(task.has_value());
      const auto tilings = chain::tilings_of(task.value(), planned_for);
      CHECK_FALSE(tilings.empty());
      // The simulator is slow.
      const size_t stride = has_tensor_cores ? 1 : tilings.size();
      for (size_t i = tried.size() % stride; i < tilings.size(); i += stride) {
        tried.push_back(&trial);
        layers.push_back({&trial.layer, tilings[i].tuning()});
      }
    }
    const std::vector<Plan> plans = chain::link_plans(layers, planned_for);
    for (size_t i = 0; i < plans.size(); ++i) {
      INFO(to_string(layers[i].tuning));
      check_plan(device, plans[i], *tried[i]);
    }
  }
}

}  // namespace

TEST_CASE_METHOD(ChainDevice, "convolutions are right as links", "[variants][chain]") {
  check_as_links([](DType dtype) { return convolution_links(dtype, NO_PROLOGUE); });
}

TEST_CASE_METHOD(ChainDevice, "a link applies a gate or picks channels", "[variants][chain]") {
  const Prologue form = GENERATE(PROLOGUE_GATE, PROLOGUE_PICK);
  check_as_links([&](DType dtype) { return convolution_links(dtype, form); });
}

TEST_CASE_METHOD(ChainDevice, "a link applies a BatchNorm", "[variants][chain]") {
  const Prologue form = GENERATE(PROLOGUE_AFFINE, PROLOGUE_AFFINE_RELU);
  check_as_links([&](DType dtype) { return convolution_links(dtype, form); });
}

TEST_CASE_METHOD(ChainDevice, "pools, means and maps are right as links", "[variants][chain]") {
  check_as_links(weightless_links);
}

TEST_CASE_METHOD(ChainDevice, "a network's links share one launch", "[variants][chain]") {
  if (!runs_chains()) return;
  const NetworkResult result = run_as_links(small_network(), planned_for.compute_units);
  CHECK(result.launches == 1);
  CHECK(result.notes.empty());
}

TEST_CASE_METHOD(ChainDevice,
                 "a chain whose work-groups do not all fit gives up, and its links run alone",
                 "[variants][chain]") {
  if (!runs_chains()) return;
  const Net net = small_network();
  // No unit holds five of these work-groups.
  const NetworkResult result = run_as_links(net, 5 * device.info().compute_units);
  CHECK(result.launches == std::ssize(net.graph.nodes()));
  REQUIRE(result.notes.size() == 1);
  CHECK(result.notes.front() == Containing{"ran one by one, with the same result"});
}

}  // namespace convrun::test

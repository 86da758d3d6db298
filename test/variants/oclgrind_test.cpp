// Every portable variant in Oclgrind's simulator, which finds races and accesses out of bounds.
// ctest starts it under `oclgrind`, whose findings go to the file named by OCLGRIND_LOG.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "harness/selftest/plan_check.h"
#include "harness/selftest/trials.h"
#include "io/files.h"
#include "runtime/device_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

// It has a device of its own: Oclgrind crashes if one is still open at exit.
class Simulator {
 public:
  // Once, in buffers of the exact sizes.
  Tensor run(const Plan& plan, const Trial& trial) {
    std::vector<Buffer> inputs;
    for (const Tensor& input : trial.inputs) inputs.push_back(device_.upload(input.bytes()));
    Tensor result(trial.layer.output.dtype, trial.layer.output.shape);
    const Buffer output = device_.allocate(trial.layer.output.byte_size());
    device_.run(std::vector{device_.bind(plan, {inputs, {output}})});
    device_.download(output, result.writable_bytes());
    return result;
  }

  // What Oclgrind has reported since the last call.
  std::string new_findings() {
    const std::string all(as_text(read_file(std::getenv("OCLGRIND_LOG"), UINT32_MAX)));
    return all.substr(std::exchange(seen_, all.size()), 2000);
  }

 private:
  Device device_{find_device(list_devices(), "oclgrind")};
  size_t seen_ = 0;
};

// Ragged in every dimension, and small: the simulator is slow.
std::vector<Trial> convolutions(DType dtype) {
  std::vector<Trial> trials;
  for (ConvolutionSpec spec : std::vector<ConvolutionSpec>{
           {.size = {5, 7}, .inputs = 8, .outputs = 20},
           {.size = {5, 6}, .inputs = 6, .outputs = 10, .groups = 2, .strides = {2, 1, 1}},
           {.size = {1, 3}, .kernel = {1, 1}, .inputs = 601, .outputs = 9, .channels_first = true},
           {.kind = ConvolutionKind::transposed,
           .size = {2, 3},
           .kernel = {1, 3},
           .strides = {2, 2, 1}},
           {.size = {6, 7}, .inputs = 21, .outputs = 21, .groups = 21, .strides = {2, 2, 1}},
           {.size = {5, 11}, .inputs = 16, .outputs = 16, .groups = 16}}) {
    spec.dtype = dtype;
    trials.push_back(convolution_trial(spec));
  }
  return trials;
}

// The default, and the best one with each value of the settings that choose other code.
std::vector<Tuning> tunings_to_try(const std::vector<Tuning>& candidates) {
  std::map<std::pair<bool, bool>, Tuning> by_code;
  for (const Tuning& tuning : candidates) {
    const auto value = [&](const char* name) {
      return tuning.contains(name) ? tuning.at(name) : 0;
    };
    by_code.emplace(std::pair{value("splits") > 1, value("dots") > 0}, tuning);
  }
  std::vector<Tuning> tunings;
  tunings.reserve(by_code.size());
  for (const auto& entry : by_code) tunings.push_back(entry.second);
  return tunings;
}

// Returns how many plans it ran.
int64_t check_simulated(Simulator& simulator, const Variant& variant, const Trial& trial) {
  if (variant.cannot_serve(trial.layer)) return 0;
  const DeviceInfo gpu = small_device(DeviceType::gpu);
  const DeviceInfo planned = variant.cannot_run_on(gpu) ? small_device(DeviceType::cpu) : gpu;
  const std::vector<Tuning> tunings =
      tunings_to_try(tunings_of(variant.offers(trial.layer, planned)));
  for (const Tuning& tuning : tunings) {
    INFO(formatted("{} ({}): {}", variant.name(), to_string(tuning), trial.description));
    const Tensor output = simulator.run(variant.plan(trial.layer, planned, tuning), trial);
    const std::string faults = mismatch_of(trial, output) + simulator.new_findings();
    INFO(faults);
    CHECK(faults.empty());
  }
  return std::ssize(tunings);
}

}  // namespace

TEST_CASE("the simulator's findings are noticed", "[.oclgrind]") {
  Trial trial = json_trial(R"({"op": "softmax", "input": {"shape": [2,3]}})");
  const Variant& variant = **std::ranges::find_if(
      all_variants(), [&](const Variant* it) { return !it->cannot_serve(trial.layer); });
  const Plan plan = variant.plan(trial.layer, small_device(DeviceType::gpu), {});
  trial.inputs = {Tensor(DType::float32, {5})};
  Simulator simulator;
  simulator.run(plan, trial);
  CHECK(simulator.new_findings() == Containing{"Invalid read"});
}

TEST_CASE("portable variants have no races, and keep within bounds", "[.oclgrind]") {
  std::vector<Trial> trials = trials_of_other_ops();
  for (const DType dtype : {DType::float32, DType::int8}) {
    for (const Trial& trial : convolutions(dtype)) trials.push_back(trial);
  }
  // Halves differ from floats only in their loads and stores.
  const std::vector<Trial> halves = convolutions(DType::float16);
  trials.insert(trials.end(), {halves.front(), halves.back()});
  trials.push_back(extreme_bytes_trial({.size = {1, 2}, .inputs = 200}, DType::int8));
  Simulator simulator;
  for (const Variant* variant : all_variants()) {
    if (!variant->is_portable()) continue;
    int64_t plans = 0;
    for (const Trial& trial : trials) plans += check_simulated(simulator, *variant, trial);
    CAPTURE(variant->name());
    CHECK(plans > 0);
  }
}

}  // namespace convrun::test

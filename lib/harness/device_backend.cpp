#include <algorithm>
#include <utility>

#include "core/integers.h"
#include "core/stopwatch.h"
#include "harness/backend.h"
#include "harness/roofline.h"
#include "harness/timing.h"
#include "harness/tuner.h"
#include "io/cache_folder.h"
#include "ops/reference.h"
#include "runtime/device_choice.h"
#include "runtime/fallback.h"
#include "runtime/tuning_store.h"

namespace convrun {
namespace {

void record(const Choice& choice, LayerResult& result) {
  result.kernel = choice.variant->name();
  result.tuning = to_string(choice.tuning);
  result.reason = choice.reason;
}

// Tuning builds many programs that never run again.
Path program_cache(const BackendOptions& options) {
  return options.purpose == Purpose::tune ? Path() : cache_folder();
}

class DeviceBackend : public Backend {
 public:
  explicit DeviceBackend(const BackendOptions& options)
      : options_(options),
        device_(find_device(list_devices(), options.device), program_cache(options)),
        roofline_(device_),
        store_(cache_folder(), device_.info()) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_.info(); }

  void choose(const Layer& layer, LayerResult& result) override {
    record(choices_for(layer).front(), result);
  }

  Value execute(const Layer& layer, const Values& inputs, LayerResult& result) override {
    std::vector<Choice> choices = choices_for(layer);
    const Stopwatch transfer;
    std::vector<Buffer> buffers;
    for (const auto& input : inputs) {
      if (!input->device) input->device = device_.upload(input->host.bytes());
      buffers.push_back(input->device);
      if (device().shares_host_memory) input->host = {};  // it would be there twice
    }
    const Buffer output = device_.allocate(layer.output.byte_size());
    result.transfer_ms += transfer.milliseconds();

    if (options_.purpose == Purpose::tune) choices = {tune(layer, inputs, buffers, result)};
    const Attempts attempts{
        [&](const Choice& choice, const Plan& plan) {
          record(choice, result);
          run(layer, plan, buffers, output, result);
        },
        [&](const Plan& plan) { return device_.exceeded_work_group_limit(plan); },
        [&](const std::string& warning) { result.notes.push_back("warning: " + warning); }};
    run_first_that_works(layer, device(), choices, attempts);
    if (options_.purpose != Purpose::run) rate(layer, result);
    return {layer.output, {}, output};
  }

  const Tensor& fetch(Value& value, LayerResult& result) override {
    if (value.host.empty()) {
      const Stopwatch transfer;
      Tensor tensor(value.info.dtype, value.info.shape);
      device_.download(value.device, tensor.writable_bytes());
      value.host = tensor;
      result.transfer_ms += transfer.milliseconds();
    }
    return value.host;
  }

 private:
  // A stored winner goes first, unless --kernel rules it out.
  [[nodiscard]] std::vector<Choice> choices_for(const Layer& layer) const {
    std::vector<Choice> choices = choose_kernels(layer, device(), options_.kernel);
    if (const auto stored = store_.find(layer, choices)) choices.insert(choices.begin(), *stored);
    return choices;
  }

  Choice tune(const Layer& layer, const Values& inputs, const std::vector<Buffer>& buffers,
              LayerResult& result) {
    std::vector<Tensor> tensors;
    for (const auto& input : inputs) tensors.push_back(fetch(*input, result));
    const TuningTask task{layer, buffers, run_reference(layer, tensors), options_.tune_seconds,
                          options_.on_progress};
    const TuningOutcome outcome =
        tune_layer(device_, task, choose_kernels(layer, device(), options_.kernel));
    for (const std::string& rejection : outcome.rejections)
      result.notes.push_back("warning: " + rejection);
    const Path file = store_.save(layer, outcome.winner, outcome.winner_us);
    result.notes.push_back(formatted(
        "tried {} of {}. {} ({}) takes {:.1f} us{}, and is stored in {}.", outcome.tried,
        counted(outcome.candidates, "candidate"), outcome.winner.variant->name(),
        to_string(outcome.winner.tuning), outcome.winner_us,
        outcome.default_us > 0 ? formatted(" against the default's {:.1f}", outcome.default_us)
                               : "",
        file.string()));
    return outcome.winner;
  }

  void rate(const Layer& layer, LayerResult& result) {
    try {
      result.roofline_share = roofline_.floor_us(layer) / result.timing.median;
    } catch (const Error& error) {
      result.notes.push_back(
          formatted("warning: the roofline could not be measured: {}", error.what()));
    }
  }

  // Binds the plan to further copies of all its buffers, until together they dwarf any cache.
  void add_cold_copies(const Layer& layer, const Plan& plan, const std::vector<Buffer>& inputs,
                       std::vector<Executable>& executables, LayerResult& result) {
    constexpr int64_t kMostCopies = 2000;
    // NVIDIA's driver reports its first-level caches, not the second level's 50 MB or more.
    const int64_t least_cache = int64_t{device().type == DeviceType::cpu ? 32 : 128} << 20;
    const int64_t wanted =
        std::min(2 * std::max(device().cache_bytes, least_cache), device().global_bytes / 4);
    const int64_t copies = ceil_div(wanted, static_cast<int64_t>(byte_count(layer)));
    if (copies > kMostCopies) {
      result.notes.push_back(formatted(
          "warning: {} copies of so small a layer may still fit the cache.", kMostCopies));
    }
    while (std::ssize(executables) < std::min(copies, kMostCopies)) {
      std::vector<Buffer> own;
      own.reserve(inputs.size());
      for (const Buffer& input : inputs) own.push_back(device_.duplicate(input));
      executables.push_back(device_.bind(plan, own, device_.allocate(layer.output.byte_size())));
    }
    device_.run(executables, std::ssize(executables));
  }

  void run(const Layer& layer, const Plan& plan, const std::vector<Buffer>& inputs,
           const Buffer& output, LayerResult& result) {
    const Stopwatch compile;
    device_.compile(plan);
    result.compile_ms += compile.milliseconds();

    const Stopwatch transfer;
    std::vector<Executable> executables{device_.bind(plan, inputs, output)};
    result.transfer_ms += transfer.milliseconds();

    // Drivers finish compiling at a kernel's first launch.
    const Stopwatch first_run;
    const double first_us = device_.run(executables);
    result.compile_ms += std::max(first_run.milliseconds() - first_us / 1000, 0.0);

    if (options_.cold) add_cold_copies(layer, plan, inputs, executables, result);
    int64_t done = 0;
    const Train train = [&](int64_t count) {
      return device_.run(executables, count, std::exchange(done, done + count));
    };
    result.timing = options_.purpose == Purpose::run ? time_briefly(train, first_us)
                                                     : time_thoroughly(train, options_.bench_ms);
  }

  BackendOptions options_;
  Device device_;
  Roofline roofline_;
  TuningStore store_;
};

}  // namespace

std::unique_ptr<Backend> open_device_backend(const BackendOptions& options) {
  return std::make_unique<DeviceBackend>(options);
}

}  // namespace convrun

#include "core/stopwatch.h"
#include "harness/backend.h"
#include "harness/timing.h"
#include "ops/reference.h"
#include "runtime/memory_map.h"
#include "runtime/views.h"

namespace convrun {
namespace {

// It computes the fused layers, and follows their views, so it checks a graph's passes too.
class ReferenceSession : public Session {
 public:
  ReferenceSession(const BackendOptions& options, const DeviceInfo& host, const Schedule& schedule,
                   Residents& residents)
      : options_(options), host_(host), schedule_(schedule), residents_(residents) {
    for (size_t storage = 0; storage < residents.size(); ++storage) {
      if (!residents[storage])
        residents[storage] =
            std::make_shared<Resident>(Resident{schedule.storages[storage].info, {}, nullptr});
    }
  }

  void choose(size_t /*step*/, LayerResult& result) override {
    result.kernel = "reference";
    result.reason = "named by --device";
  }

  void run(size_t step, const std::function<Expectation()>& expect, LayerResult& result) override {
    choose(step, result);
    const Train train = train_of(step, step + 1);
    const double first = train(1);
    const bool is_thorough = expect && options_.purpose == Purpose::bench;
    result.timing =
        is_thorough ? time_thoroughly(train, options_.bench_ms) : Timing{1, first, first, first};
  }

  void feed(size_t storage, const Tensor& elements) override {
    residents_[storage]->host = elements;
  }

  void run_again(size_t step, LayerResult& result) override { run(step, nullptr, result); }

  Tensor fetch(size_t storage, LayerResult& /*result*/) override {
    return residents_[storage]->host;
  }

  void describe(NetworkResult& result) override {
    result.device_bytes = map_memory(schedule_, {}, host_).bytes;
  }

  void time_passes(NetworkResult& result) override {
    const Train train = train_of(0, schedule_.steps.size());
    result.timing = options_.purpose == Purpose::bench ? time_thoroughly(train, options_.bench_ms)
                                                       : time_briefly(train, train(1));
  }

 private:
  Train train_of(size_t first, size_t end) {
    return [this, first, end](int64_t count) {
      const Stopwatch stopwatch;
      for (int64_t i = 0; i < count; ++i) {
        for (size_t step = first; step < end; ++step) compute(step);
      }
      return stopwatch.milliseconds() * 1000;
    };
  }

  void free_what_died_in(const Step& step, size_t index) {
    for (const size_t input : step.inputs) {
      const Storage& storage = schedule_.storages[input];
      if (storage.kind == Storage::Kind::transient && storage.last_step == index)
        residents_[input]->host = {};
    }
  }

  void compute(size_t index) {
    if (index > 0) free_what_died_in(schedule_.steps[index - 1], index - 1);
    const Step& step = schedule_.steps[index];
    if (step.is_free) return;
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < step.inputs.size(); ++i)
      inputs.push_back(read_view(residents_[step.inputs[i]]->host, step.layer.inputs[i]));
    Resident& first = *residents_[step.outputs.front()];
    if (first.info.size() == step.layer.output.size()) first.host = {};  // not two at once
    const std::vector<Tensor> outputs = reference_outputs(step.layer, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Resident& resident = *residents_[step.outputs[i]];
      if (outputs[i].size() == resident.info.size()) {
        resident.host = outputs[i];
        continue;
      }
      if (resident.host.empty()) resident.host = Tensor(resident.info.dtype, resident.info.shape);
      write_view(resident.host, i == 0 ? step.layer.output : step.layer.side_outputs[i - 1],
                 outputs[i]);
    }
  }

  const BackendOptions& options_;
  const DeviceInfo& host_;
  const Schedule& schedule_;
  Residents& residents_;
};

class ReferenceBackend : public Backend {
 public:
  explicit ReferenceBackend(BackendOptions options) : options_(std::move(options)) {
    info_.name = "reference";
    info_.driver = CONVRUN_VERSION;
    info_.global_bytes = info_.max_buffer_bytes = host_memory_bytes();
    info_.buffer_alignment = 1;
  }

  [[nodiscard]] const DeviceInfo& device() const override { return info_; }

  std::unique_ptr<Session> open(const Schedule& schedule, Residents& residents,
                                int64_t /*scratch_allowance*/) override {
    return std::make_unique<ReferenceSession>(options_, info_, schedule, residents);
  }

 private:
  BackendOptions options_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Backend> open_reference_backend(const BackendOptions& options) {
  if (!options.kernel.empty() && options.kernel != "portable") {
    throw Error("the reference runs no kernels", "Leave --kernel out, or use an OpenCL device.")
        .at("--kernel", options.kernel);
  }
  if (!options.dump_kernels.empty() || !options.kernels_from.empty()) {
    throw Error("the reference runs no kernels", "Use an OpenCL device.")
        .at(options.dump_kernels.empty() ? "--kernels-from" : "--dump-kernels");
  }
  if (options.purpose == Purpose::tune)
    throw Error("the reference has nothing to tune", "Use an OpenCL device.")
        .at("--device", options.device);
  return std::make_unique<ReferenceBackend>(options);
}

}  // namespace convrun

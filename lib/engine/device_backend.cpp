#include "core/stopwatch.h"
#include "engine/backend.h"
#include "engine/device_choice.h"
#include "engine/kernel_choice.h"
#include "engine/timing.h"

namespace convrun {
namespace {

void record(const Choice& choice, LayerResult& result) {
  result.kernel = choice.variant->name();
  result.tuning = to_string(choice.tuning);
  result.reason = choice.reason;
}

class DeviceBackend : public Backend {
 public:
  explicit DeviceBackend(const BackendOptions& options)
      : options_(options), device_(find_device(list_devices(), options.device)) {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_.info(); }

  void choose(const Layer& layer, LayerResult& result) override {
    record(choose_kernels(layer, device(), options_.kernel).front(), result);
  }

  Value execute(const Layer& layer, const Values& inputs, LayerResult& result) override {
    const std::vector<Choice> choices = choose_kernels(layer, device(), options_.kernel);
    const Stopwatch transfer;
    std::vector<Buffer> buffers;
    for (const auto& input : inputs) {
      if (!input->device) input->device = device_.upload(input->host.bytes());
      buffers.push_back(input->device);
    }
    const Buffer output = device_.allocate(layer.output.byte_size());
    result.transfer_ms += transfer.milliseconds();

    for (const Choice& choice : choices) {
      record(choice, result);
      try {
        run(choice.variant->plan(layer, device(), choice.tuning), buffers, output, result);
        break;
      } catch (const Error& error) {
        if (error.fault() != Fault::device || &choice == &choices.back()) throw;
        result.notes.push_back(
            formatted("warning: {} gives way to the next kernel: {}", result.kernel, error.what()));
      }
    }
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
  void run(const Plan& plan, const std::vector<Buffer>& inputs, const Buffer& output,
           LayerResult& result) {
    const Stopwatch compile;
    device_.compile(plan);
    result.compile_ms += compile.milliseconds();

    const Stopwatch transfer;
    const std::vector<Executable> executables{device_.bind(plan, inputs, output)};
    result.transfer_ms += transfer.milliseconds();

    // Drivers finish compiling at a kernel's first launch.
    const Stopwatch first_run;
    const double first_us = device_.run(executables);
    result.compile_ms += std::max(first_run.milliseconds() - first_us / 1000, 0.0);

    const Train train = [&](int64_t count) { return device_.run(executables, count); };
    result.timing = options_.purpose == Purpose::run ? time_briefly(train, first_us)
                                                     : time_thoroughly(train, options_.bench_ms);
  }

  BackendOptions options_;
  Device device_;
};

}  // namespace

std::unique_ptr<Backend> open_device_backend(const BackendOptions& options) {
  return std::make_unique<DeviceBackend>(options);
}

}  // namespace convrun

#include "core/stopwatch.h"
#include "harness/backend.h"
#include "harness/timing.h"
#include "ops/reference.h"

namespace convrun {
namespace {

class ReferenceBackend : public Backend {
 public:
  explicit ReferenceBackend(BackendOptions options) : options_(std::move(options)) {
    info_.name = "reference";
    info_.driver = CONVRUN_VERSION;
    info_.global_bytes = info_.max_buffer_bytes = host_memory_bytes();
  }

  [[nodiscard]] const DeviceInfo& device() const override { return info_; }

  void choose(const Layer& /*layer*/, LayerResult& result) override {
    result.kernel = "reference";
    result.reason = "named by --device";
  }

  Value execute(const Layer& layer, const Values& inputs, LayerResult& result) override {
    choose(layer, result);
    std::vector<Tensor> tensors;
    for (const auto& input : inputs) tensors.push_back(input->host);
    Tensor output;
    const Train train = [&](int64_t count) {
      const Stopwatch stopwatch;
      for (int64_t i = 0; i < count; ++i) {
        output = {};  // not two at once
        output = run_reference(layer, tensors);
      }
      return stopwatch.milliseconds() * 1000;
    };
    const double first = train(1);
    result.timing = options_.purpose == Purpose::bench ? time_thoroughly(train, options_.bench_ms)
                                                       : Timing{1, first, first, first};
    return {layer.output, output, nullptr};
  }

  const Tensor& fetch(Value& value, LayerResult& /*result*/) override { return value.host; }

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
  if (options.purpose == Purpose::tune)
    throw Error("the reference has nothing to tune", "Use an OpenCL device.")
        .at("--device", options.device);
  return std::make_unique<ReferenceBackend>(options);
}

}  // namespace convrun

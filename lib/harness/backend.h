#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/result.h"
#include "opencl/device.h"
#include "ops/layer.h"

namespace convrun {

// A tensor on the host, on the device, or both.
struct Value {
  TensorInfo info;
  Tensor host;
  Buffer device;
};

using Values = std::vector<std::shared_ptr<Value>>;

enum class Purpose { run, bench, tune };

struct BackendOptions {
  std::string device;  // as --device
  std::string kernel;  // as --kernel
  Purpose purpose = Purpose::run;
  double bench_ms = 100;     // for each layer
  double tune_seconds = 10;  // for each layer
  bool cold = false;
  // Called while a layer is tuned: the candidates tried, and their number.
  std::function<void(int64_t, int64_t)> on_progress;
};

// Where layers are computed: an OpenCL device, or the reference.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& device() const = 0;
  // Names the kernel that execute() would use, and the reason.
  virtual void choose(const Layer& layer, LayerResult& result) = 0;
  // Records its kernel and times in the result.
  virtual Value execute(const Layer& layer, const Values& inputs, LayerResult& result) = 0;
  // The value's elements, brought to the host if they are not there yet.
  virtual const Tensor& fetch(Value& value, LayerResult& result) = 0;
};

// Throws a device Error, with both sizes, unless the device can hold the layer's tensors.
void require_room(const Layer& layer, const DeviceInfo& device);

std::unique_ptr<Backend> open_backend(const BackendOptions& options);

// What open_backend() chooses between.
std::unique_ptr<Backend> open_reference_backend(const BackendOptions& options);
std::unique_ptr<Backend> open_device_backend(const BackendOptions& options);

}  // namespace convrun

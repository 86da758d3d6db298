#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/expectation.h"
#include "harness/result.h"
#include "io/files.h"
#include "opencl/device.h"
#include "runtime/schedule.h"

namespace convrun {

// A storage that outlasts a session: on the host, on the device, or both.
struct Resident {
  TensorInfo info;
  Tensor host;
  Buffer device;
};

// By storage. A session is given those of inputs and constants, and adds those that are kept.
using Residents = std::vector<std::shared_ptr<Resident>>;

enum class Purpose { run, bench, tune };

struct BackendOptions {
  std::string device;  // as --device
  std::string kernel;  // as --kernel
  Purpose purpose = Purpose::run;
  double bench_ms = 100;     // for each layer
  double tune_seconds = 10;  // for each layer
  bool cold = false;
  bool strict = false;              // no kernel gives way to another
  bool guards_outputs = false;      // see OutputGuard
  bool measures_roof = false;       // also for `run`
  Path dump_kernels, kernels_from;  // see kernel_folder.h
  bool with_host = false;           // whether a layer's time counts the host's calls
  // Called while a layer is tuned: the candidates tried, and their number.
  std::function<void(int64_t, int64_t)> on_progress;
};

// A schedule on a backend. Its steps are taken in order.
class Session {
 public:
  virtual ~Session() = default;

  // Names the kernel that run() would use, and the reason.
  virtual void choose(size_t step, LayerResult& result) = 0;
  // Records the step's kernel. Given what its output must be, it is also timed or tuned.
  virtual void run(size_t step, const std::function<Expectation()>& expect,
                   LayerResult& result) = 0;
  // Once every step has run: gives an input other elements, and launches a step as it is bound.
  virtual void feed(size_t storage, const Tensor& elements) = 0;
  virtual void run_again(size_t step, LayerResult& result) = 0;
  // A storage's elements, until a later step reuses its bytes.
  virtual Tensor fetch(size_t storage, LayerResult& result) = 0;

  // Frees all but the residents. Only they can be fetched afterwards, and nothing can run.
  virtual void release() {}

  // Records the launches and the memory that the steps take, or would take.
  virtual void describe(NetworkResult& result) = 0;
  // Once every step has run.
  virtual void time_passes(NetworkResult& result) = 0;
};

// Where layers are computed: an OpenCL device, or the reference.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const DeviceInfo& device() const = 0;
  // Whether a layer with an expansion is faster here than its two convolutions are apart.
  [[nodiscard]] virtual bool gains_by_expansion(const Layer& /*layer*/) const { return false; }
  // The schedule and the residents must outlive the session.
  virtual std::unique_ptr<Session> open(const Schedule& schedule, Residents& residents,
                                        int64_t scratch_allowance) = 0;
};

// Throws a device Error, with both sizes, unless the device can hold the layer's tensors.
void require_room(const Layer& layer, const DeviceInfo& device);

std::unique_ptr<Backend> open_backend(const BackendOptions& options);

// What open_backend() chooses between.
std::unique_ptr<Backend> open_reference_backend(const BackendOptions& options);
std::unique_ptr<Backend> open_device_backend(const BackendOptions& options);

}  // namespace convrun

#include "harness/device_session.h"
#include "io/cache_folder.h"
#include "runtime/device_choice.h"
#include "runtime/linking.h"

namespace convrun {
namespace {

// Tuning builds many programs that never run again.
Path program_cache(const BackendOptions& options) {
  return options.purpose == Purpose::tune ? Path() : cache_folder();
}

class DeviceBackend : public Backend {
 public:
  explicit DeviceBackend(const BackendOptions& options)
      : device_(find_device(list_devices(), options.device), program_cache(options)),
        bench_{options, device_, Roofline(device_), TuningStore(cache_folder(), device_.info())} {}

  [[nodiscard]] const DeviceInfo& device() const override { return device_.info(); }

  [[nodiscard]] bool gains_by_expansion(const Layer& layer) const override {
    return beats_its_parts(layer, device_.info(), bench_.options.kernel);
  }

  std::unique_ptr<Session> open(const Schedule& schedule, Residents& residents,
                                int64_t scratch_allowance) override {
    return std::make_unique<DeviceSession>(bench_, schedule, residents, scratch_allowance);
  }

 private:
  Device device_;
  Workbench bench_;
};

}  // namespace

std::unique_ptr<Backend> open_device_backend(const BackendOptions& options) {
  return std::make_unique<DeviceBackend>(options);
}

}  // namespace convrun

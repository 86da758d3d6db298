#pragma once

// A device, without OpenCL's headers.

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

// Handles: what they hold is freed with the last copy.
struct DeviceMemory;
struct BoundLaunches;
using Buffer = std::shared_ptr<const DeviceMemory>;
using Executable = std::shared_ptr<const BoundLaunches>;

// The buffers that a plan's references stand for. Scratch that is not listed is allocated.
struct Bindings {
  std::vector<Buffer> inputs, outputs;
  std::vector<Buffer> scratch = {};
};

// What a timed train of launches may wait for.
enum class Pace {
  device,  // they are queued before the first one starts, where the host would be slower
  host     // each is launched as it would be in use
};

int64_t launch_count(const Executable& executable);
// Where one of its plan's constants lies. Its kernels may write there.
Buffer constant_of(const Executable& executable, size_t index);

// Throws a device Error where there is none.
std::vector<DeviceInfo> list_devices();

class Device {
 public:
  // An index into list_devices(). Built programs are kept under `cache`, unless it is empty.
  explicit Device(size_t index, const std::filesystem::path& cache = {});
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] const DeviceInfo& info() const;

  Buffer allocate(int64_t bytes);
  // It shares the bytes of a buffer that is no part itself. The offset has the device's alignment.
  static Buffer part_of(const Buffer& whole, int64_t offset, int64_t bytes);
  Buffer upload(std::span<const std::byte> bytes);
  Buffer duplicate(const Buffer& buffer);
  void write(const Buffer& buffer, std::span<const std::byte> bytes);
  void download(const Buffer& buffer, std::span<std::byte> bytes);

  // Builds the plan's programs, which are kept for later plans.
  void compile(const Plan& plan);
  // A kernel that needs many registers may take smaller work-groups than its device. This is the
  // least such limit that the plan exceeds, among its programs that are built.
  [[nodiscard]] std::optional<int64_t> exceeded_work_group_limit(const Plan& plan) const;
  // Uploads the plan's constants, gives it its buffers, and runs its set-up.
  Executable bind(const Plan& plan, const Bindings& bindings);

  // Runs `count` executables back to back, taking them in turn from `first` on, and returns the
  // microseconds from the first one's start on the device to the last one's end.
  double run(std::span<const Executable> executables, int64_t count = 1, int64_t first = 0,
             Pace pace = Pace::device);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convrun

#pragma once

#include <vector>

#include "opencl/device.h"
#include "runtime/memory_map.h"
#include "variants/chain/plans.h"

namespace convrun {

// A schedule in a device's memory. Once its steps are bound, it only launches.
class Executor {
 public:
  // Allocates all but the inputs and constants. The schedule must outlive it.
  Executor(Device& device, const Schedule& schedule, MemoryMap map);

  // Of a storage. Those of inputs and constants are null until the caller sets them.
  Buffer& buffer(size_t storage) { return buffers_[storage]; }
  [[nodiscard]] Bindings bindings_of(size_t step) const;

  // A plan whose scratch is not what the map foresaw gets buffers of its own.
  const Executable& bind(size_t step, const Plan& plan);
  [[nodiscard]] const Executable& bound(size_t step) const { return bound_[step]; }

  // In later passes, neighbouring steps that are links of one program share a launch. Returns
  // whether there are any.
  bool join_links();
  // Whether such a launch has waited in vain for some of its work-groups. Steps run alone since.
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }

  // All the bound steps, so many times over. Returns the microseconds, the host's launching
  // included. Passes that a launch has given up in are run again.
  double run_passes(int64_t count);

  // Of a pass.
  [[nodiscard]] int64_t launches() const;
  [[nodiscard]] int64_t bytes() const { return map_.bytes; }

 private:
  struct Chain {
    std::vector<size_t> steps;
    Executable executable;
  };

  [[nodiscard]] std::vector<Executable> pass() const;

  Device& device_;
  const Schedule& schedule_;
  MemoryMap map_;
  std::vector<Buffer> buffers_, scratch_;
  std::vector<Executable> bound_;
  chain::StepLinks links_;
  std::vector<Chain> chains_;
  bool has_given_up_ = false;
};

}  // namespace convrun

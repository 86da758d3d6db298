#pragma once

#include <vector>

#include "runtime/executor.h"

namespace convrun {

// A step is launched several times, into memory that may hold an earlier right result. This keeps
// either from covering up for a wrong kernel.
class OutputGuard {
 public:
  // Fills the storages that the step is the first to write with what no right result looks like.
  OutputGuard(Device& device, Executor& executor, const Schedule& schedule, size_t step);

  void remember_first_run();
  // Throws a device Error if later launches have left another result.
  void require_same_result();

 private:
  struct Watched {
    Buffer buffer;
    Tensor first;
  };

  Device& device_;
  std::vector<Watched> watched_;
};

}  // namespace convrun

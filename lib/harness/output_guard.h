#pragma once

#include <vector>

#include "runtime/executor.h"

namespace convrun {

// A step is launched several times, into memory that may hold an earlier right result, and the
// reference reads the inputs that it leaves. This keeps all three from covering up for a wrong
// kernel.
class OutputGuard {
 public:
  // Fills the storages that the step is the first to write with what no right result looks like.
  OutputGuard(Device& device, Executor& executor, const Schedule& schedule, size_t step);

  void remember_first_run();
  // Throws a device Error if an input has changed, or later launches have left another result.
  void require_same_result();

 private:
  struct Watched {
    Buffer buffer;
    Tensor first;
  };

  struct Input {
    Buffer buffer;
    int64_t bytes = 0;
    size_t hash = 0;
  };

  size_t hash_of(const Input& input);

  Device& device_;
  std::vector<Input> inputs_;
  std::vector<Watched> watched_;
};

}  // namespace convrun

#pragma once

#include "harness/backend.h"
#include "runtime/executor.h"

namespace convrun {

// Records the time and the launches of a network's passes, once each step has run alone. Joined
// launches must give what those runs gave: otherwise it throws a device Error.
void time_whole_passes(Executor& executor, Device& device, const Schedule& schedule,
                       const BackendOptions& options, NetworkResult& result);

}  // namespace convrun

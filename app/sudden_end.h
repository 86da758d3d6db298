#pragma once

// A driver may end the process by itself: LLVM exits with 1 when it cannot write, which would read
// as a mismatch, and aborts when it is out of memory.

namespace convrun {

// From now on, such an end has a message and the status of a failed device.
void catch_sudden_ends();

// Returns the status, which then stands whatever a driver does as it is unloaded.
int settled(int status);

}  // namespace convrun

#pragma once

// Large allocations on the host. One that fails is a device Error, as it would be on a device.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace convrun {

using Bytes = std::vector<std::byte>;

// What the machine has, in use or not.
int64_t host_memory_bytes();

// New bytes are zero. It refuses what the machine cannot hold, which Linux may promise all the
// same.
void resize_bytes(Bytes& bytes, int64_t count);

// "3221225472 bytes (3.0 GiB)"
std::string size_in_words(int64_t bytes);

}  // namespace convrun

#include "core/memory.h"

#include <unistd.h>

#include <new>

#include "core/error.h"
#include "core/text.h"

namespace convrun {

int64_t host_memory_bytes() {
  static const int64_t bytes = int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  return bytes;
}

void resize_bytes(Bytes& bytes, int64_t count) {
  const auto lack = [count](const std::string& reason) {
    return Error(
        formatted("out of host memory: {} are needed, and {}", size_in_words(count), reason),
        "Use smaller tensors, or a machine with more free memory.", Fault::device);
  };
  if (count > host_memory_bytes()) throw lack("there are " + size_in_words(host_memory_bytes()));
  try {
    bytes.resize(count);
  } catch (const std::bad_alloc&) {
    throw lack("the system refused them");
  }
}

std::string size_in_words(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 0x1p20) return counted(bytes, "byte");
  return size < 0x1p30 ? formatted("{} bytes ({:.1f} MiB)", bytes, size / 0x1p20)
                       : formatted("{} bytes ({:.1f} GiB)", bytes, size / 0x1p30);
}

}  // namespace convrun

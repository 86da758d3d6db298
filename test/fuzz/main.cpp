// The entry for libFuzzer. CONVRUN_FUZZ_TARGET names the reader.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "fuzz/json_mutator.h"
#include "fuzz/targets.h"

namespace {

// A valid file may ask for gigabytes. While a reader of such files runs, memory is made to run out
// early, which keeps the search fast and tries the paths that handle it.
constexpr size_t kLargestAllocation = size_t{4} << 20U;
thread_local bool is_memory_scarce = false;

std::string_view target_name() {
  const char* name = std::getenv("CONVRUN_FUZZ_TARGET");
  return name != nullptr ? name : "";
}

}  // namespace

void* operator new(size_t bytes) {
  void* memory = is_memory_scarce && bytes > kLargestAllocation ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (target_name() == "config" && seed % 3 != 0) {
    const auto text = convrun::test::mutated_config({reinterpret_cast<char*>(data), size}, seed);
    if (text && text->size() <= most) return std::ranges::copy(*text, data).out - data;
  }
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = convrun::test::fuzz_targets().parse(target_name());
  is_memory_scarce = convrun::test::may_be_large(target);
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const convrun::Error&) {
    // A refusal is a right answer.
  } catch (const std::bad_alloc&) {
    if (!is_memory_scarce) throw;
  }
  is_memory_scarce = false;
  return 0;
}

#include "harness/output_guard.h"

#include <algorithm>

#include "compare/comparison.h"
#include "io/files.h"

namespace convrun {

OutputGuard::OutputGuard(Device& device, Executor& executor, const Schedule& schedule, size_t step)
    : device_(device) {
  for (const size_t index : schedule.steps[step].inputs) {
    // It may read one part of a concatenation, and write another.
    if (std::ranges::count(schedule.steps[step].outputs, index) > 0) continue;
    Input& input = inputs_.emplace_back(
        Input{executor.buffer(index), schedule.storages[index].info.byte_size()});
    input.hash = hash_of(input);
  }
  for (const size_t index : schedule.steps[step].outputs) {
    const Storage& storage = schedule.storages[index];
    Watched& output = watched_.emplace_back(
        Watched{executor.buffer(index), Tensor(storage.info.dtype, storage.info.shape)});
    if (storage.first_step != step) continue;
    // NaN; and for integers neither a limit nor a likely zero point.
    std::ranges::fill(output.first.writable_bytes(),
                      is_float(storage.info.dtype) ? std::byte{0xFF} : std::byte{0xA5});
    device_.write(output.buffer, output.first.bytes());
  }
}

size_t OutputGuard::hash_of(const Input& input) {
  Bytes bytes(input.bytes);
  device_.download(input.buffer, bytes);
  return std::hash<std::string_view>()(as_text(bytes));
}

void OutputGuard::remember_first_run() {
  for (Watched& output : watched_) device_.download(output.buffer, output.first.writable_bytes());
}

void OutputGuard::require_same_result() {
  if (std::ranges::any_of(inputs_,
                          [&](const Input& input) { return hash_of(input) != input.hash; }))
    throw Error("the kernel changed its input", "It writes outside its output.", Fault::device);
  for (const auto& [buffer, first] : watched_) {
    Tensor last(first.dtype(), first.shape());
    device_.download(buffer, last.writable_bytes());
    if (std::ranges::equal(first.bytes(), last.bytes())) continue;
    // Floats may be summed in another order each time.
    const int64_t differing = compare(first, last, tolerance_for({}, last.dtype(), last)).differing;
    if (differing == 0) continue;
    throw Error(formatted("the kernel's first run and its last differ in {}",
                          counted(differing, "element")),
                "It reads what it has not written, or has a race.", Fault::device);
  }
}

}  // namespace convrun

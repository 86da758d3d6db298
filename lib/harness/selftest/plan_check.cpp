#include "harness/selftest/plan_check.h"

#include <algorithm>

#include "compare/comparison.h"
#include "harness/chain_tolerance.h"
#include "ops/reference.h"
#include "runtime/views.h"

namespace convrun {
namespace {

constexpr int64_t kGuardBytes = 4096;

struct Written {
  Tensor output;
  bool has_overrun = false;
};

// Poison, from the buffer's start to past the tensor's end.
Tensor poisoned_storage(const TensorInfo& info, std::byte poison) {
  Tensor storage(info.dtype, {info.reach() + kGuardBytes / size_of(info.dtype)});
  std::ranges::fill(storage.writable_bytes(), poison);
  return storage;
}

Written run_poisoned(Device& device, const Plan& plan, const Trial& trial, std::byte poison) {
  Bindings bindings;
  for (size_t i = 0; i < trial.inputs.size(); ++i) {
    Tensor storage = poisoned_storage(trial.layer.inputs[i], poison);
    write_view(storage, trial.layer.inputs[i], trial.inputs[i]);
    bindings.inputs.push_back(device.upload(storage.bytes()));
  }
  for (const int64_t bytes : plan.scratch_bytes)
    bindings.scratch.push_back(device.upload(Bytes(bytes, poison)));
  const TensorInfo& info = trial.layer.output;
  Tensor written = poisoned_storage(info, poison);
  bindings.outputs = {device.upload(written.bytes())};
  const std::vector<Executable> executables{device.bind(plan, bindings)};
  device.run(executables, 2);
  device.download(bindings.outputs.front(), written.writable_bytes());

  const Tensor output = read_view(written, info);
  Tensor allowed = poisoned_storage(info, poison);
  write_view(allowed, info, output);
  return {output, !std::ranges::equal(written.bytes(), allowed.bytes())};
}

// An epilogue's values are about as large as the one that it takes, or the one that it gives.
Tolerance tolerance_of(const Trial& trial, const Tensor& expected) {
  ChainTolerance chain;
  if (trial.layer.convolution() != nullptr && !trial.layer.convolution()->epilogue.steps.empty()) {
    const Layer alone = before_epilogue(trial.layer);
    chain.pass_through(alone, run_reference(alone, trial.inputs));
    chain.pass_through(alone, expected);
  }
  return chain.tolerance_of(trial.layer, expected);
}

}  // namespace

std::string mismatch_of(const Trial& trial, const Tensor& output) {
  const Tensor expected = run_reference(trial.layer, trial.inputs);
  const Comparison comparison = compare(output, expected, tolerance_of(trial, expected));
  if (comparison.passed()) return {};
  std::string text = formatted("{} of {} outputs are wrong", comparison.differing, expected.size());
  for (const Difference& difference : comparison.worst) {
    text += formatted("; {} is {} for {}", to_string(difference.coordinates), difference.actual,
                      difference.expected);
  }
  return text;
}

std::string fault_of(Device& device, const Plan& plan, const Trial& trial) {
  // 0xFF makes a float NaN.
  const Written first = run_poisoned(device, plan, trial, std::byte{0xFF});
  const Written second = run_poisoned(device, plan, trial, std::byte{0x11});
  std::vector<std::string> faults{mismatch_of(trial, first.output)};
  if (first.has_overrun || second.has_overrun) faults.emplace_back("it writes past the output");
  if (!std::ranges::equal(first.output.bytes(), second.output.bytes()))
    faults.emplace_back("two runs differ");
  std::erase(faults, "");
  return join(faults, "; ");
}

}  // namespace convrun

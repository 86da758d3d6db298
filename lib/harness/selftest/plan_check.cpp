#include "harness/selftest/plan_check.h"

#include <algorithm>

#include "compare/comparison.h"
#include "ops/reference.h"

namespace convrun {
namespace {

constexpr int64_t kGuardBytes = 4096;

struct Written {
  Bytes output;
  bool has_overrun = false;
};

Written run_poisoned(Device& device, const Plan& plan, const Trial& trial, std::byte poison) {
  std::vector<Buffer> inputs;
  for (const Tensor& input : trial.inputs) {
    Bytes bytes = bytes_of(input.bytes());
    bytes.resize(bytes.size() + kGuardBytes, poison);
    inputs.push_back(device.upload(bytes));
  }
  const int64_t size = trial.layer.output.byte_size();
  Bytes bytes(size + kGuardBytes, poison);
  const Buffer output = device.upload(bytes);
  const std::vector<Executable> executables{device.bind(plan, inputs, output)};
  device.run(executables, 2);
  device.download(output, bytes);
  const bool has_overrun = std::count(bytes.begin() + size, bytes.end(), poison) != kGuardBytes;
  bytes.resize(size);
  return {std::move(bytes), has_overrun};
}

}  // namespace

std::string mismatch_of(const Trial& trial, const Tensor& output) {
  const Tensor expected = run_reference(trial.layer, trial.inputs);
  const Comparison comparison =
      compare(output, expected, tolerance_for({}, output.dtype(), expected, math_of(trial.layer)));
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
  const TensorInfo& info = trial.layer.output;
  std::vector<std::string> faults{mismatch_of(trial, {info.dtype, info.shape, first.output})};
  if (first.has_overrun || second.has_overrun) faults.emplace_back("it writes past the output");
  if (first.output != second.output) faults.emplace_back("two runs differ");
  std::erase(faults, "");
  return join(faults, "; ");
}

}  // namespace convrun

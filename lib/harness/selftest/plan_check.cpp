#include "harness/selftest/plan_check.h"

#include <algorithm>

#include "compare/comparison.h"
#include "core/integers.h"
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

  TensorInfo own = info;
  if (own.view.pitch != 0)
    own.shape.back() = round_up(own.row_length(), kViewAlignment / size_of(own.dtype));
  Tensor allowed = poisoned_storage(info, poison);
  write_view(allowed, own, read_view(written, own));
  return {read_view(written, info), !std::ranges::equal(written.bytes(), allowed.bytes())};
}

// The results that are rounded within a fused layer, and that a device may get one place off.
std::vector<Tensor> inexact_results(const Trial& trial) {
  const Convolution* conv = trial.layer.convolution();
  if (conv == nullptr) return {};
  std::vector<Tensor> results;
  std::vector<Tensor> inputs = trial.inputs;
  if (conv->prologue)
    inputs = {run_reference(*conv->prologue, prologue_inputs(trial.layer, inputs))};
  if (has_expansion(trial.layer) && !conv->prologue->convolution()->activation.is_clamp())
    results.push_back(inputs.front());
  if (!conv->epilogue.steps.empty() && is_float(conv->result.dtype))
    results.push_back(run_reference(before_epilogue(trial.layer), inputs));
  return results;
}

// The trials' later steps keep their values about as large as those results, so they may pass on
// their error, or in 16 bits one last place, but not amplify it.
Tolerance tolerance_of(const Trial& trial, const Tensor& expected) {
  Tolerance tolerance = tolerance_for({}, expected.dtype(), expected, math_of(trial.layer));
  std::vector<Tensor> results = inexact_results(trial);
  if (results.empty()) return tolerance;
  if (!is_float(expected.dtype())) return {1, 0};
  results.push_back(expected);
  for (const Tensor& values : results) {
    const double passed_on =
        is_16bit_float(values.dtype())
            ? (values.dtype() == DType::float16 ? 0x1p-10 : 0x1p-7) * largest_finite(values)
            : tolerance_for({}, values.dtype(), values, math_of(trial.layer)).atol;
    tolerance.atol = std::max(tolerance.atol, passed_on);
  }
  return tolerance;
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

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "exit_status.h"
#include "harness/selftest/selftest.h"
#include "report/terminal.h"
#include "runtime/device_choice.h"
#include "runtime/kernel_choice.h"

namespace convrun {
namespace {

using Object = nlohmann::ordered_json;

constexpr int kSelftestVersion = 1;

int exit_status(const VariantVerdict& verdict) {
  if (verdict.failures.empty()) return kExitOk;
  return std::ranges::any_of(verdict.failures, &TrialFailure::is_device_error)
             ? kExitDeviceFailed
             : kExitComparisonFailed;
}

std::string_view status_of(const VariantVerdict& verdict) {
  if (verdict.skipped) return "skipped";
  const int status = exit_status(verdict);
  if (status == kExitOk) return "ok";
  return status == kExitDeviceFailed ? "error" : "mismatch";
}

void print_heading(const DeviceInfo& device) {
  print_line("convrun " CONVRUN_VERSION " selftest");
  print_line(
      printable(formatted("device  {} ({})", device.name, kDeviceTypeNames.of(device.type))));
  print_line(printable(formatted("driver  {}, {}", device.platform, device.driver)));
  print_line(formatted("limits  {}, work-groups of {}, {} KiB local, {} MiB global\n",
                       counted(device.compute_units, "compute unit"), device.max_work_group,
                       device.local_bytes >> 10, device.global_bytes >> 20));
}

void print_verdict(const VariantVerdict& verdict) {
  const Colour colour = verdict.failures.empty() ? Colour::green : Colour::red;
  const std::string tally =
      formatted("{} of {} in {:.1f} s", verdict.trials - std::ssize(verdict.failures),
                counted(verdict.trials, "layer"), verdict.seconds);
  print_line(formatted(
      "{:<26}  {}  {}", verdict.kernel,
      coloured(formatted("{:<8}", status_of(verdict)), verdict.skipped ? Colour::faint : colour),
      verdict.skipped.value_or(tally)));
  for (const std::string& warning : verdict.warnings) print_line("  warning: " + warning);
  for (const TrialFailure& failure : verdict.failures) {
    print_line(formatted("  {} ({})", failure.layer, failure.tuning));
    print_line("    " + printable(failure.problem));
  }
}

Object json_of(const VariantVerdict& verdict) {
  Object failures = Object::array();
  for (const TrialFailure& failure : verdict.failures) {
    failures.push_back(
        {{"layer", failure.layer}, {"tuning", failure.tuning}, {"problem", failure.problem}});
  }
  Object object{{"kernel", verdict.kernel}, {"status", status_of(verdict)},
                {"layers", verdict.trials}, {"seconds", verdict.seconds},
                {"failures", failures},     {"warnings", verdict.warnings}};
  if (verdict.skipped) object["reason"] = *verdict.skipped;
  return object;
}

void print_json(const DeviceInfo& device, const std::vector<VariantVerdict>& verdicts) {
  Object report{{"format_version", kSelftestVersion},
                {"version", CONVRUN_VERSION},
                {"device",
                 {{"name", device.name},
                  {"type", kDeviceTypeNames.of(device.type)},
                  {"platform", device.platform},
                  {"driver", device.driver},
                  {"compute_units", device.compute_units},
                  {"max_work_group", device.max_work_group},
                  {"local_bytes", device.local_bytes},
                  {"memory_bytes", device.global_bytes},
                  {"extensions", device.extensions}}}};
  for (const VariantVerdict& verdict : verdicts) report["kernels"].push_back(json_of(verdict));
  print_line(report.dump(2, ' ', false, Object::error_handler_t::replace));
}

void print_summary(const std::vector<VariantVerdict>& verdicts, int status) {
  const auto count = [&](std::string_view wanted) {
    return std::ranges::count(verdicts, wanted, status_of);
  };
  print_line(formatted("\n{}: {} ok, {} failed, {} skipped",
                       counted(std::ssize(verdicts), "kernel"), count("ok"),
                       count("mismatch") + count("error"), count("skipped")));
  if (status != kExitOk) print_line("Please report this, with all of the text above.");
}

}  // namespace

int selftest_command(const BackendOptions& options, bool json) {
  check_kernel_request(options.kernel);
  if (lowercase(options.device) == kDeviceTypeNames.of(DeviceType::reference)) {
    throw Error("has no kernels to check", "Name an OpenCL device.").at("--device", options.device);
  }
  std::vector<const Variant*> variants = all_variants();
  std::erase_if(variants,
                [&](const Variant* variant) { return !is_requested(*variant, options.kernel); });
  // Without the program cache, so that the driver's compiler is checked too.
  Device device(find_device(list_devices(), options.device));
  if (!json) print_heading(device.info());

  std::vector<VariantVerdict> verdicts;
  int status = kExitOk;
  for (const Variant* variant : variants) {
    show_progress(std::ssize(verdicts), std::ssize(variants), variant->name());
    const VariantVerdict& verdict = verdicts.emplace_back(selftest(*variant, device));
    if (verdict.skipped && variants.size() == 1) {
      throw Error("cannot run on this device: " + *verdict.skipped, "Leave --kernel out.")
          .at("--kernel", options.kernel);
    }
    status = std::max(status, exit_status(verdict));
    if (!json) print_verdict(verdict);
  }
  if (json) {
    print_json(device.info(), verdicts);
  } else {
    print_summary(verdicts, status);
  }
  return status;
}

}  // namespace convrun

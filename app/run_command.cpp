#include <algorithm>

#include "commands.h"
#include "exit_status.h"
#include "harness/baseline.h"
#include "harness/given_files.h"
#include "harness/goldens.h"
#include "report/terminal.h"

namespace convrun {
namespace {

bool holds_binary_data(const Path& path) {
  std::error_code code;
  if (!std::filesystem::is_regular_file(path, code)) return false;
  const Bytes start = InputFile(path).read(4096);
  return std::ranges::any_of(start, [](std::byte byte) { return byte < std::byte{'\t'}; });
}

FileClaims claim_files(const Batch& batch, const std::vector<std::string>& stems,
                       const RunArguments& arguments) {
  FileClaims claims = files_read_by(batch, stems, arguments.run.outputs);
  claims.will_read(arguments.baseline);
  // A config or a model that cannot be read has not listed its files, so any tensor may be one.
  if (std::ranges::any_of(batch, &Entry::hides_layers)) {
    for (const Path& report : {arguments.report.csv, arguments.report.junit}) {
      if (holds_binary_data(report)) claims.will_read(report);
    }
  }
  for (const std::string& input : arguments.inputs) {  // [NAME=]FILE
    claims.will_read(input);
    claims.will_read(input.substr(input.find('=') + 1));
  }
  claim_reports(arguments.report, claims);
  return claims;
}

Columns columns_for(const RunArguments& arguments) {
  if (arguments.run.dry_run) return Columns::plan;
  return arguments.backend.purpose == Purpose::run ? Columns::timing : Columns::benchmark;
}

}  // namespace

int run_command(const RunArguments& arguments) {
  Batch batch = load_batch(arguments);
  const std::vector<Part> parts = select_entries(batch, arguments.selection);
  const FileFlags files{arguments.outputs, arguments.goldens, arguments.run.outputs.update_golden,
                        arguments.paths.size() > 1};
  for (const std::string& note : give_files(batch, parts, files)) print_note(note);
  const std::vector<std::string> stems = file_stems(batch);
  FileClaims claims = claim_files(batch, stems, arguments);
  if (const auto unused = unused_goldens(stems, arguments.run.outputs); !unused.empty()) {
    print_note(formatted("warning: no layer is compared with {} in --expect-dir, such as {}.",
                         counted(std::ssize(unused), "file"), unused.front().string()));
  }
  std::vector<std::string> names;
  for (size_t entry = 0; entry < batch.size(); ++entry) {
    if (parts[entry] == Part::selected) names.push_back(batch[entry].name);
  }

  BackendOptions options = arguments.backend;
  options.on_progress = [](int64_t tried, int64_t candidates) {
    show_progress(tried, candidates, "candidates");
  };
  const std::unique_ptr<Backend> backend = open_backend(options);
  const DeviceInfo& device = backend->device();
  if (arguments.backend.device.empty() && device.type != DeviceType::gpu) {
    print_note(formatted("there is no GPU, so this runs on {}.", device.name));
  }
  std::optional<Baseline> baseline;
  if (!arguments.baseline.empty())
    baseline.emplace(arguments.baseline, device, names, arguments.max_slowdown);
  Report report(arguments.report, columns_for(arguments), device, names);
  bool has_golden = false;
  const auto take = [&](LayerResult result) {
    if (baseline) baseline->judge(result);
    const bool failed = result.status() != Status::ok;
    has_golden = has_golden || failed || result.has_golden;
    report.add(std::move(result));
    return !(failed && arguments.fail_fast);
  };
  const auto take_network = [&](NetworkResult result) {
    if (baseline) baseline->judge(result);
    const bool failed = result.status != Status::ok;
    report.add(std::move(result));
    return !(failed && arguments.fail_fast);
  };
  if (arguments.run.fuse || arguments.run.times_networks) report.list_networks();
  run_batch(std::move(batch), parts, stems, *backend, arguments.run, std::move(claims),
            {take, take_network});
  const int status = report.finish();
  if (baseline && !arguments.run.dry_run && status < kExitBadInput) baseline->require_use();
  if (arguments.run.outputs.update_golden && !has_golden) {
    throw Error("no layer has a golden", R"(Name one with "expect", --expect or --expect-dir.)")
        .at("--update-golden");
  }
  return status;
}

}  // namespace convrun

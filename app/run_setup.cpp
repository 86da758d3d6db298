#include "run_setup.h"

#include <algorithm>

#include "harness/goldens.h"
#include "io/labels.h"
#include "report/phrases.h"
#include "report/terminal.h"

namespace convrun {

void will_read_flag(const std::string& value, FileClaims& claims) {
  claims.will_read(value);
  claims.will_read(value.substr(value.find('=') + 1));
}

FileClaims inputs_of_run(const Batch& batch, const std::vector<std::string>& stems,
                         const RunArguments& arguments) {
  FileClaims claims = files_read_by(batch, stems, arguments.run.outputs);
  for (const Path& path : {arguments.baseline, arguments.against, arguments.labels})
    claims.will_read(path);
  const Path& edited = arguments.backend.kernels_from;
  for (const Path& file :
       is_folder(edited) ? list_folder(edited, {".cl", ".json"}) : std::vector<Path>())
    claims.will_read(file);
  for (const std::string& input : arguments.inputs) will_read_flag(input, claims);
  return claims;
}

bool lists_all_inputs(const Batch& batch) {
  return std::ranges::none_of(batch, &Entry::hides_layers);
}

std::unique_ptr<Backend> open_backend_for(const RunArguments& arguments, BackendOptions options) {
  options.on_progress = [](int64_t tried, int64_t candidates) {
    show_progress(tried, candidates, "candidates");
  };
  options.guards_outputs = options.guards_outputs || !options.kernels_from.empty();
  std::unique_ptr<Backend> backend = open_backend(options);
  const RunOptions& run = arguments.run;
  if (backend->device().type == DeviceType::reference && run.outputs.check && !run.fuse) {
    print_note("warning: on the reference, --check compares the reference with itself.");
  }
  return backend;
}

Agenda agenda_for(const RunArguments& arguments, const DeviceInfo& device) {
  const Purpose purpose = arguments.backend.purpose;
  Agenda agenda;
  agenda.subject = some_of(arguments.paths);
  if (!arguments.inputs.empty()) agenda.subject += " on " + some_of(arguments.inputs);
  if (!arguments.against.empty()) agenda.subject += ", against " + arguments.against.string();
  agenda.columns = arguments.run.dry_run     ? Columns::plan
                   : purpose == Purpose::run ? Columns::timing
                                             : Columns::benchmark;
  agenda.device = device;
  agenda.lacks_gpu = arguments.backend.device.empty() && device.type != DeviceType::gpu;
  agenda.owes_comparison = purpose != Purpose::tune;
  return agenda;
}

void warn_of_unused_goldens(const std::vector<std::string>& stems, const RunArguments& arguments,
                            const FileClaims& claims) {
  const std::vector<Path> unused = unused_goldens(stems, arguments.run.outputs.expect_dir, claims);
  if (unused.empty()) return;
  print_note(formatted("warning: no layer is compared with {} in --expect-dir, such as {}.",
                       counted(std::ssize(unused), "file"), unused.front().string()));
}

TopRequest top_request(const RunArguments& arguments) {
  constexpr int64_t kWithLabels = 5;
  if (arguments.labels.empty()) return {arguments.top, {}};
  return {arguments.top > 0 ? arguments.top : kWithLabels, read_labels(arguments.labels)};
}

}  // namespace convrun

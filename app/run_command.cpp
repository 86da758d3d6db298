#include <algorithm>
#include <map>
#include <set>

#include "exit_status.h"
#include "harness/baseline.h"
#include "harness/given_files.h"
#include "harness/goldens.h"
#include "harness/kernel_folder.h"
#include "harness/second_model.h"
#include "parsed_flags.h"
#include "report/terminal.h"
#include "run_setup.h"

namespace convrun {
namespace {

// The layers of a run, with the files that the command line gives them.
struct Work {
  Batch batch;
  std::vector<Part> parts;
  std::vector<std::string> stems;
  FileClaims claims;
  Batch other;  // of --against
};

void print_model_note(const std::string& note) { print_note(note); }

Work load_work(RunArguments arguments) {
  Work work;
  if (!arguments.against.empty()) {
    const Path model = arguments.paths.front();
    if (arguments.paths.size() > 1 || !is_model_file(model) || !is_model_file(arguments.against) ||
        !arguments.sweeps.empty())
      throw Error("holds one model against another",
                  "Name a .tflite or .onnx file for each, and no --sweep.")
          .at("--against");
    arguments.model = model_options(arguments);
    const ModelOptions theirs = share_inputs(model, arguments.model, arguments.against);
    add_model(work.other, arguments.against, theirs, {});
    if (!theirs.real_inputs.empty())
      print_note("the other model gets the real values of this one's input.");
    if (!arguments.model.real_inputs.empty())
      print_note("this model gets the other one's input, quantized.");
  }
  work.batch = load_batch(arguments, print_model_note);
  return work;
}

// The reports are claimed also if the selection is refused, so that they can tell of it.
Work prepare_work(const RunArguments& arguments, Report& report) {
  Work work = load_work(arguments);
  work.stems = file_stems(work.batch);
  std::optional<Error> refusal;
  try {
    work.parts = select_entries(work.batch, arguments.selection);
    const FileFlags files{arguments.outputs, arguments.goldens, arguments.run.outputs.update_golden,
                          arguments.paths.size() > 1};
    for (const std::string& note : give_files(work.batch, work.parts, files)) print_note(note);
  } catch (const Error& error) {
    refusal = error;
  }
  work.claims = inputs_of_run(work.batch, work.stems, arguments);
  for (const Entry& entry : work.other) {
    for (const Path& source : entry.files.sources) work.claims.will_read(source);
  }
  for (const std::string& golden : refusal ? arguments.goldens : std::vector<std::string>())
    will_read_flag(golden, work.claims);
  report.claim_files(work.claims, lists_all_inputs(work.batch));
  if (refusal) throw Error(*refusal);
  return work;
}

std::vector<std::string> selected_names(const Work& work) {
  std::vector<std::string> names;
  for (size_t place = 0; place < work.batch.size(); ++place) {
    if (work.parts[place] == Part::selected) names.push_back(work.batch[place].name);
  }
  return names;
}

bool compares_outputs(const Work& work, const OutputOptions& outputs) {
  return outputs.check || std::ranges::any_of(work.batch, [&](const Entry& entry) {
           return !outputs.expect_dir.empty() || !goldens_of(entry, {}, outputs).empty();
         });
}

// By the names of the layers that have one.
std::map<std::string, std::string> expect_flags_of(const Batch& batch) {
  std::map<std::string, std::string> flags;
  for (const Entry& entry : batch) {
    for (const Path& golden : entry.given.goldens) {
      flags[entry.name] +=
          " --expect " + shell_word((entry.is_result ? "" : entry.name + "=") + golden.string());
    }
  }
  return flags;
}

// An edited kernel that does not run would pass for a right one.
void require_use_of_kernels(const Path& folder, const Work& work, const Record& record) {
  std::set<Path> used;
  const auto count_as_used = [&](const std::string& stem) {
    for (const Path& file : kernel_files_of(folder, stem)) used.insert(file);
  };
  for (const LayerResult& row : record.layers) {
    if (!row.edited_kernel.empty()) count_as_used(row.stem);
  }
  for (size_t place = 0; place < work.stems.size(); ++place) {
    if (work.parts[place] != Part::selected) count_as_used(work.stems[place]);
  }
  std::vector<Path> files = list_folder(folder, {".cl"});
  std::erase_if(files, [&](const Path& file) { return used.contains(file); });
  if (std::ranges::all_of(record.layers,
                          [](const LayerResult& row) { return row.edited_kernel.empty(); })) {
    throw Error("has no kernel of these layers",
                "Write them with --dump-kernels, and keep their names.")
        .at("--kernels-from", folder.string());
  }
  if (files.empty()) return;
  print_note(formatted("warning: no layer ran {} in --kernels-from, such as {}.",
                       counted(std::ssize(files), "file"), files.front().string()));
}

void run_layers(const RunArguments& arguments, Report& report) {
  Work work = prepare_work(arguments, report);
  warn_of_unused_goldens(work.stems, arguments, work.claims);
  RunOptions options = arguments.run;
  const TopRequest top = top_request(arguments);
  watch_top_scores(top, work.batch, work.parts, options.outputs);
  // A fused step has another kernel than the layer that it is named after.
  if (!arguments.backend.kernels_from.empty()) options.times_networks = false;
  BackendOptions backend_options = arguments.backend;
  backend_options.guards_outputs = compares_outputs(work, options.outputs);
  const std::unique_ptr<Backend> backend = open_backend_for(arguments, backend_options);

  Agenda agenda = agenda_for(arguments, backend->device());
  agenda.names = selected_names(work);
  agenda.lists_networks = options.fuse || options.times_networks;
  std::optional<Baseline> baseline;
  if (!arguments.baseline.empty())
    baseline.emplace(arguments.baseline, backend->device(), agenda.names, arguments.max_slowdown);
  report.start(std::move(agenda));
  Record& record = report.record();
  if (!work.other.empty() && !options.dry_run && lists_all_inputs(work.batch)) {
    BackendOptions plain;
    plain.device = backend_options.device;
    record.unpaired = watch_against(std::move(work.other), *open_backend(plain), work.batch,
                                    work.parts, options.outputs);
  }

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
  std::map<std::string, std::string> expect_flags = expect_flags_of(work.batch);
  run_batch(std::move(work.batch), work.parts, work.stems, *backend, options,
            std::move(work.claims), {take, take_network});

  const LayerResult* first = record.first_mismatch();
  if (first != nullptr && record.agenda.names.size() > 1) {
    record.rerun = formatted("{}{} --filter{}{}", arguments.repeated, expect_flags[first->name],
                             first->name.starts_with('-') ? '=' : ' ', shell_word(first->name));
  }
  if (record.exit_status() >= kExitBadInput) return;
  if (baseline && !options.dry_run) baseline->require_use();
  if (!backend_options.kernels_from.empty())
    require_use_of_kernels(backend_options.kernels_from, work, record);
  if (options.outputs.update_golden && !has_golden) {
    throw Error("no layer has a golden", R"(Name one with "expect", --expect or --expect-dir.)")
        .at("--update-golden");
  }
}

}  // namespace

int run_command(const RunArguments& arguments) {
  return Report::of(arguments.report, [&](Report& report) {
    (has_input_folder(arguments) ? run_input_folder : run_layers)(arguments, report);
  });
}

}  // namespace convrun

// `--input DIR`: the layers run once for each file, on one backend, so they are compiled once.

#include <algorithm>
#include <set>

#include "harness/file_row.h"
#include "harness/goldens.h"
#include "io/tensor_file.h"
#include "report/terminal.h"
#include "run_setup.h"

namespace convrun {
namespace {

// The value of --input, in two parts.
struct InputFolder {
  size_t place = 0;    // among those of --input
  std::string prefix;  // "NAME=", or empty
  Path path;
};

std::vector<InputFolder> folders_among(const std::vector<std::string>& inputs) {
  std::vector<InputFolder> folders;
  for (size_t place = 0; place < inputs.size(); ++place) {
    const std::string& text = inputs[place];
    const size_t start = is_there(text) ? 0 : text.find('=') + 1;
    if (text != "-" && is_folder(text.substr(start)))
      folders.push_back({place, text.substr(0, start), text.substr(start)});
  }
  return folders;
}

void refuse_other_flags(const RunArguments& arguments) {
  const auto refuse = [](bool is_given, std::string_view what, const std::string& remedy) {
    if (is_given)
      throw Error(formatted("a folder does not go with {}", what), remedy).at("--input");
  };
  const std::string one_file = "Name one file in it.";
  refuse(!arguments.outputs.empty(), "-o", "Use --output-dir.");
  refuse(!arguments.goldens.empty(), "--expect", "Use --expect-dir.");
  refuse(folders_among(arguments.inputs).size() > 1, "a second one", one_file);
  refuse(arguments.paths.size() > 1 || is_folder(arguments.paths.front()) ||
             arguments.paths.front() == "-" || !arguments.sweeps.empty(),
         "several configs, or standard input", "Name one config or model.");
  refuse(!arguments.selection.filters.empty() || !arguments.selection.shard.empty(),
         "--filter or --shard", "--until stops a model early.");
  refuse(!arguments.against.empty(), "--against", one_file);
  refuse(!arguments.backend.kernels_from.empty() || !arguments.backend.dump_kernels.empty(),
         "--dump-kernels or --kernels-from", one_file);
  refuse(arguments.run.isolates, "--isolate", one_file);
  refuse(!arguments.baseline.empty(), "--baseline", one_file);
}

std::vector<Path> inputs_in(const Path& folder) {
  std::vector<Path> files = list_tree(folder);
  const auto others = std::erase_if(files, [&](const Path& file) {
    return !may_hold_tensor(file) || file.lexically_relative(folder).has_parent_path();
  });
  if (files.empty()) {
    throw Error("this folder has no picture, sound or tensor", "Its subfolders do not count.")
        .at("--input", folder.string());
  }
  if (others > 0) {
    print_note(formatted("passed over {} of other kinds, or in subfolders.",
                         counted(static_cast<int64_t>(others), "file")));
  }
  return files;
}

class FolderRun {
 public:
  FolderRun(const RunArguments& arguments, Report& report)
      : arguments_(arguments), report_(report), folder_(folders_among(arguments.inputs).front()) {}

  void run() {
    refuse_other_flags(arguments_);
    const std::vector<Path> files = inputs_in(folder_.path);
    std::vector<std::string> stems;
    stems.reserve(files.size());
    for (const Path& file : files) stems.push_back(file.stem());
    stems = file_stems(stems);
    claim_files(files, stems);
    top_ = top_request(arguments_);

    BackendOptions options = arguments_.backend;
    options.guards_outputs = outputs().check || !outputs().expect_dir.empty();
    backend_ = open_backend_for(arguments_, options);
    Agenda agenda = agenda_for(arguments_, backend_->device());
    agenda.noun = "file";
    for (const Path& file : files) agenda.names.push_back(file.filename());
    report_.start(std::move(agenda));
    for (size_t index = 0; index < files.size(); ++index) {
      LayerResult row = row_of(files[index], stems[index]);
      // Most would be the same for every file.
      std::erase_if(row.notes, [&](const std::string& note) {
        return (index > 0 && !note.starts_with("warning")) || !said_.insert(note).second;
      });
      const bool failed = row.status() != Status::ok;
      report_.add(std::move(row));
      if (failed && arguments_.fail_fast) break;
    }
    if (outputs().update_golden && outputs().expect_dir.empty())
      throw Error("no file has a golden", "Name their folder with --expect-dir.")
          .at("--update-golden");
  }

 private:
  [[nodiscard]] const OutputOptions& outputs() const { return arguments_.run.outputs; }

  [[nodiscard]] Path file_in(const Path& folder, const std::string& stem) const {
    return folder / (stem + (outputs().raw ? ".bin" : ".npy"));
  }

  [[nodiscard]] GivenFiles given_for(const std::string& stem) const {
    GivenFiles given;
    if (!outputs().output_dir.empty()) given.outputs = {file_in(outputs().output_dir, stem)};
    if (outputs().expect_dir.empty()) return given;
    given.goldens = goldens_in(outputs().expect_dir, stem);
    if (given.goldens.empty()) given.goldens = {file_in(outputs().expect_dir, stem)};
    return given;
  }

  [[nodiscard]] RunArguments arguments_for(const Path& file) const {
    RunArguments own = arguments_;
    own.inputs[folder_.place] = folder_.prefix + file.string();
    own.run.outputs.output_dir = own.run.outputs.expect_dir = Path();
    own.run.times_networks = false;
    // Each file would write over the last one's.
    if (!is_model_file(own.paths.front())) own.settings.emplace_back("output.file=null");
    return own;
  }

  // No file's output may replace another's input.
  void claim_files(const std::vector<Path>& files, const std::vector<std::string>& stems) {
    const RunArguments first = arguments_for(files.front());
    const Batch batch = load_batch(first, [](const std::string& /*note*/) {});
    FileClaims claims = inputs_of_run(batch, file_stems(batch), first);
    for (size_t index = 0; index < files.size(); ++index) {
      claims.will_read(files[index]);
      for (const Path& golden : given_for(stems[index]).goldens) {
        if (!outputs().update_golden) claims.will_read(golden);
      }
    }
    report_.claim_files(claims, lists_all_inputs(batch));
    for (const std::string& stem : stems) {
      const GivenFiles given = given_for(stem);
      for (const Path& output : given.outputs) claims.claim(output, "--output-dir");
      for (const Path& golden : given.goldens) {
        if (outputs().update_golden) claims.claim(golden, "--update-golden");
      }
    }
    warn_of_unused_goldens(stems, arguments_, claims);
  }

  LayerResult row_of(const Path& file, const std::string& stem) {
    FileRow row(file);
    try {
      run_file(file, stem, row);
      return std::move(row).finish(std::nullopt);
    } catch (const std::exception&) {
      return std::move(row).finish(current_error());
    }
  }

  void run_file(const Path& file, const std::string& stem, FileRow& row) {
    RunArguments own = arguments_for(file);
    LayerResult loading;
    Batch batch = load_batch(own, [&](const std::string& note) { loading.notes.push_back(note); });
    row.add(std::move(loading), false);
    const auto result = std::ranges::find_if(batch, &Entry::is_result);
    if (result == batch.end())
      throw Error("the model's first output was skipped", "Name another with --until.");
    result->given = given_for(stem);
    if (!outputs().output_dir.empty() && !own.run.dry_run) create_folder(outputs().output_dir);

    const std::vector<Part> parts(batch.size(), Part::selected);
    const std::vector<std::string> stems = file_stems(batch);
    own.run.outputs.item = stem;
    watch_top_scores(top_, batch, parts, own.run.outputs);
    FileClaims claims = inputs_of_run(batch, stems, own);
    const auto take = [&row, name = result->name](LayerResult layer) {
      const bool goes_on = !layer.error;
      const bool is_result = layer.name == name || std::ranges::count(layer.fused, name) > 0;
      row.add(std::move(layer), is_result);
      return goes_on;
    };
    const auto take_network = [](const NetworkResult& network) {
      if (network.error) throw Error(*network.error);
      return true;
    };
    run_batch(std::move(batch), parts, stems, *backend_, own.run, std::move(claims),
              {take, take_network});
  }

  const RunArguments& arguments_;
  Report& report_;
  InputFolder folder_;
  TopRequest top_;
  std::unique_ptr<Backend> backend_;
  std::set<std::string> said_;
};

}  // namespace

bool has_input_folder(const RunArguments& arguments) {
  return !folders_among(arguments.inputs).empty();
}

void run_input_folder(const RunArguments& arguments, Report& report) {
  FolderRun(arguments, report).run();
}

}  // namespace convrun

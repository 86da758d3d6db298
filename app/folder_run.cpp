// `--input DIR`: the layers are loaded once, and run for each file.

#include <algorithm>
#include <set>

#include "harness/goldens.h"
#include "harness/loaded_network.h"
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
  const OutputOptions& outputs = arguments.run.outputs;
  refuse(outputs.update_golden && outputs.expect_dir.empty(), "--update-golden alone",
         "Name the goldens' folder with --expect-dir.");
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
      LayerResult row = row_of(files[index], stems[index], index == 0);
      const bool failed = row.status() != Status::ok;
      report_.add(std::move(row));
      if (failed && arguments_.fail_fast) break;
    }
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
    // Each file would write over the last one's.
    if (is_model_file(own.paths.front())) return own;
    own.settings.emplace_back("output.file=null");
    if (outputs().update_golden) own.settings.emplace_back("expect=null");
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
    outputs_.emplace(first.run.outputs, claims, /*many_layers=*/true);
    for (const std::string& stem : stems) {
      const GivenFiles given = given_for(stem);
      for (const Path& output : given.outputs) claims.claim(output, "--output-dir");
      for (const Path& golden : given.goldens) {
        if (outputs().update_golden) claims.claim(golden, "--update-golden");
      }
    }
    warn_of_unused_goldens(stems, arguments_, claims);
  }

  LayerResult row_of(const Path& file, const std::string& stem, bool is_first) {
    FileRow row(file);
    try {
      std::vector<std::string> notes;
      Tensor input = open_.read ? open_.read(file, notes) : Tensor();
      if (!network_ || !network_->takes(input)) input = load(file, notes);
      // The others would be the same for every file.
      for (const std::string& note : notes) {
        if (is_first || note.starts_with("warning")) row.note(note);
      }
      if (!outputs().output_dir.empty() && !arguments_.run.dry_run)
        create_folder(outputs().output_dir);
      outputs_->start_item(stem);
      network_->run(input, given_for(stem), row);
      return std::move(row).finish(std::nullopt);
    } catch (const std::exception&) {
      return std::move(row).finish(current_error());
    }
  }

  // For inputs of this file's shape. Returns its tensor, unless the layers are good for it alone.
  Tensor load(const Path& file, std::vector<std::string>& notes) {
    network_.reset();
    open_ = {};
    std::vector<std::string> of_layers;
    Batch batch = open_batch(file, of_layers);
    Tensor input = open_.read ? open_.read(file, notes) : Tensor();
    network_.emplace(std::move(batch), open_.readers, input, top_, *outputs_, *backend_,
                     arguments_.run);
    of_layers.insert(of_layers.end(), network_->notes().begin(), network_->notes().end());
    std::ranges::copy_if(of_layers, std::back_inserter(notes),
                         [&](const std::string& note) { return said_.insert(note).second; });
    return input;
  }

  Batch open_batch(const Path& file, std::vector<std::string>& notes) {
    const auto take_note = [&](const std::string& note) { notes.push_back(note); };
    RunArguments own = arguments_for(file);
    if (!is_model_file(own.paths.front())) {
      Batch batch = load_batch(own, take_note);
      if (lists_all_inputs(batch))
        open_ = {std::bind_front(&FolderRun::read_as_config_does, this), {{0, 0}}};
      return batch;
    }
    // A setting may change the input, and a model may need its values, as weights or as a shape.
    if (own.settings.empty()) own.model.open_file = file;
    Batch batch = load_batch(own, take_note, &open_);
    return lists_all_inputs(batch) ? batch : load_batch(arguments_for(file), take_note);
  }

  Tensor read_as_config_does(const Path& file, std::vector<std::string>& notes) const {
    const Batch batch = load_batch(arguments_for(file), [](const std::string& /*note*/) {});
    const LoadedLayer first = batch.front().load({});
    notes.insert(notes.end(), first.notes.begin(), first.notes.end());
    return first.operands.front()();
  }

  const RunArguments& arguments_;
  Report& report_;
  InputFolder folder_;
  TopRequest top_;
  std::unique_ptr<Backend> backend_;
  std::optional<Outputs> outputs_;
  OpenInput open_;
  std::optional<LoadedNetwork> network_;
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

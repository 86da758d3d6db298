#include "harness/kernel_folder.h"

#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/field.h"
#include "variants/adapter.h"

namespace convrun {
namespace {

constexpr int kLaunchesVersion = 1;
constexpr uint64_t kMostSourceBytes = uint64_t{64} << 20U;
constexpr const char* kDumpAgain = "Dump the kernels again, with the layer and flags of this run.";

Path launches_path(const Path& folder, const std::string& stem) {
  return folder / (stem + ".launches.json");
}

Path program_path(const Path& folder, const std::string& stem, size_t index) {
  return folder / (index == 0 ? stem + ".cl" : formatted("{}.{}.cl", stem, index + 1));
}

std::string checksum_of(std::string_view text) {
  return formatted("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::string source_in(const Path& path) {
  try {
    return std::string(as_text(read_file(path, kMostSourceBytes)));
  } catch (const Error& error) {
    throw error.in(path.string());
  }
}

// The set-up comes first.
template <typename AnyPlan>
auto launches_in(AnyPlan& plan) {
  std::vector<decltype(plan.launches.data())> all;
  for (auto* list : {&plan.setup, &plan.launches}) {
    for (auto& launch : *list) all.push_back(&launch);
  }
  return all;
}

// The timed ones come first, so that the plain name is one of theirs.
std::vector<Program> programs_in(const Plan& plan) {
  std::vector<Program> programs;
  for (const std::vector<Launch>* list : {&plan.launches, &plan.setup}) {
    for (const Launch& launch : *list) {
      if (std::ranges::count(programs, launch.program) == 0) programs.push_back(launch.program);
    }
  }
  return programs;
}

size_t index_in(const std::vector<Program>& programs, const Program& program) {
  return std::ranges::find(programs, program) - programs.begin();
}

std::string argument_in_words(const Argument& argument) {
  constexpr std::array kRoles{"input", "output", "constant", "scratch"};
  const auto* buffer = std::get_if<BufferRef>(&argument);
  if (buffer == nullptr) return formatted("{} bytes by value", std::get<Bytes>(argument).size());
  return formatted("{} {}", kRoles.at(static_cast<size_t>(buffer->role)), buffer->index);
}

// What the files take for granted: the tensors, and what the built-in programs were given.
std::string assumptions_of(const Layer& layer, const Plan& plan) {
  std::string given;
  for (const Launch* launch : launches_in(plan)) {
    for (const auto& [name, value] : launch->program.defines) given += name + value;
    for (const Argument& argument : launch->arguments) given += argument_in_words(argument);
  }
  std::vector<std::string> inputs;
  for (const TensorInfo& input : layer.inputs) inputs.push_back(to_string(input));
  return formatted("{} to {}, {}", join(inputs), to_string(layer.output), checksum_of(given));
}

// Without the marks that would point a compiler's errors at the built-in files.
std::string editable_source(const Program& program) {
  std::vector<std::string> lines = split(source_of(program), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("#line "); });
  return join(lines, "\n");
}

void require_unedited(const Path& folder, const std::string& stem) {
  const std::vector<Path> files = kernel_files_of(folder, stem);
  if (files.empty()) return;
  std::string sources;
  for (const Path& file : files) sources += extension_of(file) == ".cl" ? source_in(file) : "";
  const Path list = launches_path(folder, stem);
  Json record = Json::parse(is_there(list) ? source_in(list) : "", nullptr, false);
  if (record.is_object() && record["as_dumped"] == checksum_of(sources + record["launches"].dump()))
    return;
  throw Error("this layer's kernels were edited, and a dump would replace them",
              "Dump into another folder, or delete them.")
      .in(files.front().string());
}

Choice dumped_choice(const Field& record, const std::vector<Choice>& choices) {
  if (record["format_version"].integer({1, INT32_MAX}) > kLaunchesVersion)
    throw record["format_version"].error("is from a newer convrun", kDumpAgain);
  for (const Choice& choice : choices) {
    if (choice.variant->name() != record["kernel"].text()) continue;
    std::vector<Tuning> tunings{choice.tuning};
    for (const Offer& offer : choice.offers) tunings.push_back(offer.tuning);
    for (const Tuning& tuning : tunings) {
      if (to_string(tuning) == record["tuning"].text()) return {choice.variant, tuning, {}};
    }
  }
  throw record["kernel"].error("is not offered with this tuning for this layer and device",
                               kDumpAgain);
}

void take_launches(const Field& record, const Layer& layer, Plan& plan) {
  if (record["layer"].text() != assumptions_of(layer, plan))
    throw record["layer"].error("is not the layer of this run", kDumpAgain);
  const std::vector<Launch*> launches = launches_in(plan);
  const std::vector<Field> listed = record["launches"].items();
  if (listed.size() != launches.size()) {
    throw record["launches"].error(formatted("must list {}", launches.size()),
                                   "Launches cannot be added or removed.");
  }
  for (size_t i = 0; i < listed.size(); ++i) {
    launches[i]->kernel = listed[i]["function"].text();
    launches[i]->work_groups = listed[i]["work_groups"].integer({1, INT32_MAX});
    launches[i]->work_group_size = listed[i]["work_group_size"].integer({1, INT32_MAX});
  }
}

Program as_edited(Program program, const Path& path) {
  std::string source = source_in(path);
  if (source.starts_with("\xEF\xBB\xBF")) source.erase(0, 3);
  std::string quoted;
  for (const char letter : printable(path.string()))
    quoted += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  program.file = path.string();
  program.edited_source = formatted("#line 1 \"{}\"\n{}\n", quoted, source);
  return program;
}

}  // namespace

std::vector<Path> kernel_files_of(const Path& folder, const std::string& stem) {
  std::vector<Path> files;
  while (is_there(program_path(folder, stem, files.size())))
    files.push_back(program_path(folder, stem, files.size()));
  if (!files.empty() && is_there(launches_path(folder, stem)))
    files.push_back(launches_path(folder, stem));
  return files;
}

Path dump_kernels(const Path& folder, const std::string& stem, const Layer& layer,
                  const Choice& choice, const Plan& plan) {
  require_unedited(folder, stem);
  create_folder(folder);
  for (const Path& old : kernel_files_of(folder, stem)) std::filesystem::remove(old);
  const std::vector<Program> programs = programs_in(plan);
  std::string sources;
  for (size_t index = 0; index < programs.size(); ++index) {
    const std::string source = editable_source(programs[index]);
    write_file(program_path(folder, stem, index), source);
    sources += source;
  }
  Json launches = Json::array();
  for (const Launch* launch : launches_in(plan)) {
    std::vector<std::string> arguments(launch->arguments.size());
    std::ranges::transform(launch->arguments, arguments.begin(), argument_in_words);
    const Path file = program_path({}, stem, index_in(programs, launch->program));
    const bool is_setup = launches.size() < plan.setup.size();
    launches.push_back({{"file", file.string()},
                        {"function", launch->kernel},
                        {"runs", is_setup ? "once" : "for each input"},
                        {"work_groups", launch->work_groups},
                        {"work_group_size", launch->work_group_size},
                        {"arguments", arguments}});
  }
  const Json record{{"format_version", kLaunchesVersion},
                    {"kernel", choice.variant->name()},
                    {"tuning", to_string(choice.tuning)},
                    {"layer", assumptions_of(layer, plan)},
                    {"launches", launches},
                    {"as_dumped", checksum_of(sources + launches.dump())}};
  write_file(launches_path(folder, stem), record.dump(2) + "\n");
  return program_path(folder, stem, 0);
}

std::optional<EditedPlan> edited_plan(const Path& folder, const std::string& stem,
                                      const Layer& layer, const DeviceInfo& device,
                                      const std::vector<Choice>& choices) {
  if (kernel_files_of(folder, stem).empty()) return std::nullopt;
  const Path list = launches_path(folder, stem);
  EditedPlan edited;
  try {
    const Json record = is_there(list) ? read_json_file(list) : Json();
    edited.choice = record.is_null() ? choices.front() : dumped_choice(Field(record), choices);
    edited.plan = adapted_plan(*edited.choice.variant, layer, device, edited.choice.tuning);
    if (!record.is_null()) take_launches(Field(record), layer, edited.plan);
  } catch (const Error& error) {
    throw error.in(list.string());
  }
  edited.choice.reason = "named by --kernels-from";
  const std::vector<Program> programs = programs_in(edited.plan);
  for (Launch* launch : launches_in(edited.plan)) {
    launch->program =
        as_edited(launch->program, program_path(folder, stem, index_in(programs, launch->program)));
  }
  return edited;
}

}  // namespace convrun

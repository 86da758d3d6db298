#include "commands.h"
#include "config/config_graph.h"

namespace convrun {
namespace {

ConfigChanges changes_of(const RunArguments& arguments) {
  ConfigChanges changes;
  if (!arguments.rounding.empty()) {
    try {
      const Rounding rounding = kRoundingNames.parse(arguments.rounding);
      changes.settings.push_back({"rounding", std::string(kRoundingNames.of(rounding))});
    } catch (const Error& error) {
      throw error.at("--rounding", arguments.rounding);
    }
  }
  for (const std::string& text : arguments.settings)
    changes.settings.push_back(parse_setting(text));
  changes.sweep = expand_sweeps(arguments.sweeps);
  if (arguments.inputs.size() > 1)
    throw Error("a config has one input", "Give it once.").at("--input");
  if (!arguments.inputs.empty()) {
    if (arguments.inputs.front().empty()) throw Error("is empty", "Name a file.").at("--input");
    changes.input_file = arguments.inputs.front();
  }
  return changes;
}

}  // namespace

Graph load_graph(const RunArguments& arguments) {
  const ConfigChanges changes = changes_of(arguments);
  Graph graph;
  for (const std::string& path : arguments.paths) {
    std::error_code code;
    if (path == "-" || !std::filesystem::is_directory(path, code)) {
      add_config(graph, path, changes);
      continue;
    }
    const std::vector<Path> configs = list_folder(path, {".json"});
    if (configs.empty()) {
      add_unreadable(graph, path,
                     Error("this folder has no .json file", "Name a folder of configs."));
    }
    for (const Path& config : configs) add_config(graph, config, changes);
  }
  return graph;
}

}  // namespace convrun

#include <algorithm>
#include <charconv>
#include <cmath>

#include "commands.h"
#include "config/config_batch.h"

namespace convrun {
namespace {

std::optional<Rounding> rounding_of(const RunArguments& arguments) {
  if (arguments.rounding.empty()) return std::nullopt;
  try {
    return kRoundingNames.parse(arguments.rounding);
  } catch (const Error& error) {
    throw error.at("--rounding", arguments.rounding);
  }
}

ConfigChanges changes_of(const RunArguments& arguments) {
  ConfigChanges changes;
  if (const std::optional<Rounding> rounding = rounding_of(arguments)) {
    changes.settings.push_back({"rounding", std::string(kRoundingNames.of(*rounding))});
  }
  for (const std::string& text : arguments.settings)
    changes.settings.push_back(parse_setting(text));
  changes.sweep = expand_sweeps(arguments.sweeps);
  if (std::ranges::all_of(arguments.paths, is_model_file)) return changes;

  if (arguments.inputs.size() > 1)
    throw Error("a config has one input", "Give it once.").at("--input");
  if (!arguments.inputs.empty()) {
    if (arguments.inputs.front().empty()) throw Error("is empty", "Name a file.").at("--input");
    changes.input_file = arguments.inputs.front();
  }
  if (!arguments.model.until.empty() || !arguments.model.input_shapes.empty()) {
    throw Error("--until and --input-shape are for models",
                "For a config, use --filter NAME or --set input.shape=[N,...].");
  }
  if (arguments.model.has_image_flags()) {
    throw Error("--mean, --std and --bgr are for models",
                "For a config, use --set input.mean=X, input.std=X or input.bgr=true.");
  }
  return changes;
}

}  // namespace

std::vector<float> parse_normalization(const std::string& flag, const std::string& text) {
  std::string list = text;
  std::erase_if(list, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  std::vector<float> numbers;
  for (const std::string& word : split(list, ',')) {
    float number = 0;
    const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (failure != std::errc() || end != word.data() + word.size() || !std::isfinite(number)) {
      throw Error("is not a list of numbers", "Give one, or one for each channel: 124,116,104.")
          .at(flag, text);
    }
    if (flag == "--std" && number == 0) {
      throw Error("pixels are divided by it", "Use 1 to keep them.").at(flag, text);
    }
    numbers.push_back(number);
  }
  return numbers;
}

ModelOptions model_options(const RunArguments& arguments) {
  ModelOptions options = arguments.model;
  options.inputs = arguments.inputs;
  options.rounding = rounding_of(arguments);
  if (arguments.run.isolates) options.stand_ins = arguments.run.outputs.expect_dir;
  return options;
}

Batch load_batch(const RunArguments& arguments,
                 const std::function<void(const std::string&)>& take_note, OpenInput* open) {
  const ConfigChanges changes = changes_of(arguments);
  Batch batch;
  for (const std::string& path : arguments.paths) {
    std::error_code code;
    if (std::filesystem::is_directory(path, code) && path != "-") {
      const std::vector<Path> configs = list_folder(path, {".json"});
      if (configs.empty()) {
        add_unreadable(batch, path,
                       Error("this folder has no .json file", "Name a folder of configs."));
      }
      for (const Path& config : configs) add_config(batch, config, changes);
    } else if (is_model_file(path)) {
      for (const std::string& note :
           add_model(batch, path, model_options(arguments), changes, open)) {
        take_note(note);
      }
    } else {
      add_config(batch, path, changes);
    }
  }
  return batch;
}

}  // namespace convrun

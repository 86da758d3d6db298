#include "config/config_batch.h"

#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "config/layer_reader.h"
#include "config/mistakes.h"
#include "config/path_keys.h"

namespace convrun {
namespace {

auto failing_with(const Error& error) {
  return
      [error](const std::vector<TensorInfo>& /*produced*/) -> LoadedLayer { throw Error(error); };
}

std::string source_name(const Path& path) { return path == "-" ? "standard input" : path.string(); }

std::string stem_of(const Path& path) {
  return path == "-" ? "stdin" : (path.has_stem() ? path : path.parent_path()).stem().string();
}

void check_version(const Field& version) {
  if (!version || version.integer({1, INT32_MAX}) <= kConfigVersion) return;
  throw version.error(formatted("this convrun reads configs up to version {}", kConfigVersion),
                      "Use a newer convrun.");
}

std::string sweep_suffix(const std::vector<Setting>& combination) {
  std::string suffix;
  for (const Setting& setting : combination) {
    const Json value = Json::parse(setting.value, nullptr, /*allow_exceptions=*/false);
    suffix += formatted("[{}={}]", setting.key,
                        value.is_string() ? value.get<std::string>() : setting.value);
  }
  return suffix;
}

// Adds one copy of a config's layers.
class ConfigLayers {
 public:
  ConfigLayers(Batch& batch, const Path& path, const ConfigChanges& changes,
               const std::vector<Setting>& combination, std::shared_ptr<const HeldTensors> held)
      : batch_(batch),
        path_(path),
        changes_(changes),
        combination_(combination),
        held_(std::move(held)),
        first_(batch.size()) {}

  void add(const Json& layer, const std::string& default_name, bool in_list) {
    Entry entry;
    entry.name = default_name;
    entry.source = source_name(path_);
    const auto changed = std::make_shared<Json>(layer);
    const auto place = [&] {
      return in_list ? entry.source + ", layer " + entry.name : entry.source;
    };
    try {
      entry.files.sources = {path_};
      apply_changes(*changed);
      list_files(*changed, entry.files);
      outline(Field(*changed), entry);
      entry.load = [changed, path = path_, place = place(), held = held_, first = is_first(),
                    swept = !combination_.empty()](const std::vector<TensorInfo>& produced) {
        try {
          return load(*changed, path, first, swept, produced, held.get());
        } catch (const Error& error) {
          throw error.in(place);
        }
      };
    } catch (const Error& error) {
      entry.producers.clear();
      entry.load = failing_with(error.in(place()));
    }
    if (held_ == nullptr) {
      entry.mistakes = [changed, path = path_, place = place(),
                        first = is_first()](const std::vector<TensorInfo>& produced) {
        std::vector<Error> found = mistakes_in(*changed, [&](const Json& mended) {
          load(mended, path, first, false, produced, nullptr);
        });
        for (Error& mistake : found) mistake = mistake.in(place);
        return found;
      };
    }
    // Of several layers with one name, `from` can take none.
    if (!by_name_.emplace(entry.name, batch_.size()).second) by_name_[entry.name].reset();
    entry.name += sweep_suffix(combination_);
    batch_.push_back(std::move(entry));
  }

 private:
  static LoadedLayer load(const Json& layer, const Path& path, bool first, bool swept,
                          const std::vector<TensorInfo>& produced, const HeldTensors* held) {
    LoadedLayer loaded =
        LayerReader(Field(layer), path.parent_path(), produced, first, held).read();
    if (swept && !loaded.output_file.empty()) {
      loaded.output_file.clear();
      loaded.notes.emplace_back("a sweep does not write output.file. Use --output-dir.");
    }
    return loaded;
  }

  [[nodiscard]] bool is_first() const { return batch_.size() == first_; }

  void apply_changes(Json& layer) const {
    const bool fed_by_layer = !is_first() && is_produced(Field(layer)["input"]);
    for (const Setting& setting : changes_.settings) apply_setting(layer, setting, fed_by_layer);
    for (const Setting& setting : combination_) apply_setting(layer, setting, fed_by_layer);
    if (is_first() && !changes_.input_file.empty()) replace_input_file(layer, changes_.input_file);
  }

  void list_files(Json& layer, NamedFiles& files) const {
    if (!layer.is_object()) return;
    for (auto item = layer.begin(); item != layer.end(); ++item) {
      if (item.key() == "output") continue;
      for (const Json* text : paths_in(item.key(), item.value())) {
        const auto& name = text->get_ref<const std::string&>();
        if (held_ != nullptr && held_->contains(name)) continue;
        const Path file = path_.parent_path() / name;
        if (item.key() == "expect") {
          files.golden = file;
        } else {
          files.tensors.push_back(file);
        }
      }
    }
  }

  void outline(const Field& layer, Entry& entry) const {
    if (layer["op"].is_text()) entry.op = lowercase(layer["op"].text());
    if (const Field name = layer["name"]) {
      if (name.text().empty()) throw name.error("is empty", "Give a name, or remove the key.");
      entry.name = name.text();
    }
    check_version(layer["version"]);
    for (const Field& input : layer[layer["inputs"] ? "inputs" : "input"].one_or_more()) {
      if (input["from"]) {
        entry.producers.push_back(find(input["from"]));
      } else if (is_produced(input) && !is_first()) {
        entry.producers.push_back(batch_.size() - 1);
      }
    }
  }

  [[nodiscard]] size_t find(const Field& from) const {
    const auto found = by_name_.find(from.text());
    if (found == by_name_.end()) {
      std::vector<std::string_view> names;
      // Its neighbours in the alphabet, so that a long list of wrong names takes linear time.
      constexpr size_t kMostOffered = 200;
      auto entry = by_name_.lower_bound(from.text());
      for (size_t i = 0; i < kMostOffered / 2 && entry != by_name_.begin(); ++i) --entry;
      for (; entry != by_name_.end() && names.size() < kMostOffered; ++entry) {
        names.push_back(entry->first);
      }
      throw from.error("no earlier layer has this name", names.empty()
                                                             ? "Give the first layer a file."
                                                             : suggest(from.text(), names));
    }
    if (!found->second) throw from.error("several layers have this name", "Rename one.");
    return *found->second;
  }

  Batch& batch_;
  const Path& path_;
  const ConfigChanges& changes_;
  const std::vector<Setting>& combination_;
  std::shared_ptr<const HeldTensors> held_;
  size_t first_;
  std::map<std::string, std::optional<size_t>> by_name_;
};

void check_list(const Field& root) {
  check_version(root["version"]);
  root.allow_only({"layers", "version", "$schema", "comment"});
  if (root["layers"].items().empty()) throw root["layers"].error("is empty", "List a layer.");
}

}  // namespace

void add_unreadable(Batch& batch, const Path& path, const Error& error) {
  Entry entry;
  entry.name = stem_of(path);
  entry.source = source_name(path);
  entry.files.sources = {path};
  entry.is_result = entry.hides_layers = true;
  entry.load = failing_with(error.in(entry.source));
  batch.push_back(std::move(entry));
}

void add_config(Batch& batch, const Path& path, const ConfigChanges& changes) {
  Json document;
  try {
    document = read_json_file(path);
    if (Field(document)["layers"]) check_list(Field(document));
  } catch (const Error& error) {
    add_unreadable(batch, path, error);
    return;
  }
  add_document(batch, path, document, changes, nullptr);
}

void add_document(Batch& batch, const Path& path, const Json& document,
                  const ConfigChanges& changes, const std::shared_ptr<const HeldTensors>& held) {
  const std::string stem = stem_of(path);
  for (const std::vector<Setting>& combination : changes.sweep) {
    ConfigLayers layers(batch, path, changes, combination, held);
    if (Field(document)["layers"]) {
      size_t index = 0;
      for (const Json& layer : document["layers"]) {
        layers.add(layer, formatted("{}_{}", stem, index++), /*in_list=*/true);
      }
    } else {
      layers.add(document, stem, /*in_list=*/false);
    }
    batch.back().is_result = true;
  }
}

}  // namespace convrun

#include "config/overrides.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/path_keys.h"
#include "config/tensor_reader.h"
#include "core/error.h"

namespace convrun {
namespace {

constexpr size_t kMaxCombinations = 100'000;

Json parse_value(const std::string& text) {
  const bool is_bare_word = text.find_first_of("[{\"") != 0 && !Json::accept(text);
  return is_bare_word ? Json(text) : parse_json(text);
}

void anchor_paths(const std::string& key, Json& value) {
  for (Json* path : paths_in(key, value)) {
    *path = std::filesystem::absolute(path->get<std::string>()).string();
  }
}

// The object under `key`, with a path or an activation's name spelt out as one.
Json& object_at(Json& parent, const std::string& key) {
  Json& child = parent[key];
  if (child.is_string() && (holds_path(key) || key == "activation")) {
    child = Json{{key == "activation" ? "type" : "file", child}};
  }
  if (child.is_null()) child = Json::object();
  if (!child.is_object()) throw Error("has no keys to set", "Set it whole.").at(key);
  return child;
}

// Cuts at the commas that are outside brackets and quotes.
std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool is_quoted = false;
  char previous = 0;
  for (const char letter : list) {
    if (letter == '"' && previous != '\\') is_quoted = !is_quoted;
    if (!is_quoted && (letter == '[' || letter == '{')) ++depth;
    if (!is_quoted && (letter == ']' || letter == '}')) --depth;
    if (letter == ',' && depth == 0 && !is_quoted) {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
    previous = letter;
  }
  return items;
}

std::vector<std::string> sweep_values(const Setting& sweep) {
  const std::string& list = sweep.value;
  const auto not_a_list = [&] {
    return Error("is not a list of values", "Write KEY=[V,...], such as strides=[1,2].")
        .at("--sweep", sweep.key + "=" + list);
  };
  if (!list.starts_with('[') || !list.ends_with(']')) throw not_a_list();
  std::vector<std::string> values = split_list(list.substr(1, list.size() - 2));
  for (std::string& value : values) {
    value.erase(0, value.find_first_not_of(' '));
    value.erase(value.find_last_not_of(' ') + 1);
    if (value.empty()) throw not_a_list();
    // Without blanks, since it becomes part of a name.
    if (Json::accept(value)) value = parse_json(value).dump();
  }
  return values;
}

}  // namespace

Setting parse_setting(const std::string& text) {
  const size_t equals = text.find('=');
  const std::vector<std::string> names = split(text.substr(0, equals), '.');
  constexpr size_t kMostNames = 8;
  if (equals == std::string::npos || names.size() > kMostNames ||
      std::find(names.begin(), names.end(), "") != names.end()) {
    throw Error(formatted("\"{}\" is not KEY=VALUE", text),
                "Write it like strides=2 or input.shape=[8,56,56,64].");
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Shape parse_shape(const std::string& text) {
  const Json list = parse_json(text.starts_with('[') ? text : "[" + text + "]");
  return read_shape(Field(list));
}

std::vector<std::vector<Setting>> expand_sweeps(const std::vector<std::string>& sweeps) {
  std::vector<std::vector<Setting>> combinations(1);
  for (const std::string& text : sweeps) {
    const Setting sweep = parse_setting(text);
    const std::vector<std::string> values = sweep_values(sweep);
    if (combinations.size() * values.size() > kMaxCombinations) {
      throw Error(formatted("gives more than {} combinations", kMaxCombinations), "Sweep less.")
          .at("--sweep");
    }
    std::vector<std::vector<Setting>> longer;
    for (const auto& combination : combinations) {
      for (const std::string& value : values) {
        longer.push_back(combination);
        longer.back().push_back({sweep.key, value});
      }
    }
    combinations = std::move(longer);
  }
  return combinations;
}

void apply_setting(Json& layer, const Setting& setting, bool fed_by_layer) {
  const std::vector<std::string> names = split(setting.key, '.');
  if (!layer.is_object() || (fed_by_layer && names.front() == "input")) return;
  try {
    Json value = parse_value(setting.value);
    anchor_paths(names.back(), value);
    Json* parent = &layer;
    for (size_t i = 0; i + 1 < names.size(); ++i) {
      if (value.is_null() && !parent->contains(names[i])) return;
      parent = &object_at(*parent, names[i]);
    }
    if (value.is_null()) {
      parent->erase(names.back());
    } else {
      (*parent)[names.back()] = std::move(value);
    }
  } catch (const Error& error) {
    throw error.in(formatted("setting {}={}", setting.key, setting.value));
  }
}

void replace_input_file(Json& layer, const Path& file) {
  if (!layer.is_object()) return;
  const bool has_several = Field(layer)["inputs"].is_list() && !layer["inputs"].empty();
  Json& input = has_several ? layer["inputs"][0] : object_at(layer, "input");
  if (!input.is_object()) input = Json::object();
  input.erase("values");
  input.erase("seed");
  input["file"] = absolute_input(file).string();
}

}  // namespace convrun

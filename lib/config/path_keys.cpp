#include "config/path_keys.h"

#include <nlohmann/json.hpp>
#include <set>

namespace convrun {

bool holds_path(const std::string& key) {
  static const std::set<std::string> keys{"input",      "weights", "bias",       "output",
                                          "expect",     "file",    "zero_point", "scale",
                                          "multiplier", "shift",   "slope"};
  return keys.contains(key);
}

std::vector<Json*> paths_in(const std::string& key, Json& value) {
  std::vector<Json*> paths;
  std::vector<std::pair<std::string, Json*>> pending{{key, &value}};
  while (!pending.empty()) {
    const auto [name, item] = pending.back();
    pending.pop_back();
    if (item->is_object()) {
      for (auto child = item->begin(); child != item->end(); ++child) {
        pending.emplace_back(child.key(), &child.value());
      }
    } else if (item->is_array() && name == "inputs") {
      for (Json& input : *item) pending.emplace_back("input", &input);
    } else if (item->is_string() && holds_path(name) && !item->get<std::string>().empty()) {
      paths.push_back(item);
    }
  }
  return paths;
}

}  // namespace convrun

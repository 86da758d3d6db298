#include "config/mistakes.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text.h"

namespace convrun {
namespace {

bool says(const Error& error, std::string_view problem) {
  return std::string_view(error.what()).find(formatted(": {}", problem)) != std::string_view::npos;
}

bool stands_alone(const Error& error) {
  return std::ranges::any_of(std::array{"unknown key here", "unknown name", "not a valid value",
                                        "cannot be read", "is negative"},
                             [&](const char* problem) { return says(error, problem); });
}

// Puts something harmless in place of a key that a layer cannot do without, and removes any other.
// Says whether that changed it.
bool mend(Json& layer, const Error& error) {
  static const std::map<std::string, Json> needed{{"input", {{"shape", {1, 8, 8, 1}}}},
                                                  {"weights", {{"shape", {1, 1, 1, 1}}}},
                                                  {"activation", "relu"},
                                                  {"kernel", 1}};
  std::vector<std::string> names = split(join(split(error.key(), ']'), ""), '.');
  const Json before = layer;
  Json* parent = &layer;
  for (const std::string& name : std::span(names).first(names.size() - 1)) {
    const std::vector<std::string> parts = split(name, '[');
    if (!parent->contains(parts.front())) return false;
    parent = &(*parent)[parts.front()];
    if (parts.size() > 1 && parent->is_array()) parent = &(*parent)[std::stoul(parts[1])];
  }
  if (!parent->is_object()) return false;
  const std::string name = split(names.back(), '[').front();
  parent->erase(name);
  if (says(error, "unknown key here")) return layer != before;
  if (parent == &layer && needed.contains(name)) {
    layer[name] = needed.at(name);
  } else if (name == "type") {
    (*parent)[name] = "relu";
  } else if (needed.contains(names.front()) &&
             (name == "file" || name == "shape" || name == "values")) {
    (*parent)["shape"] = needed.at(names.front()).at("shape");
  }
  return layer != before;
}

}  // namespace

std::vector<Error> mistakes_in(const Json& layer, const std::function<void(const Json&)>& read) {
  constexpr size_t kMostMended = 30;
  std::vector<Error> mistakes;
  std::set<std::string> mended;
  for (Json copy = layer; mended.size() < kMostMended;) {
    try {
      read(copy);
      break;
    } catch (const Error& error) {
      if (error.key().empty() || !mended.insert(error.key()).second) break;
      if (stands_alone(error)) mistakes.push_back(error);
      try {
        if (!mend(copy, error)) break;
      } catch (const std::exception&) {
        break;  // the user's own key looks like a path
      }
    }
  }
  return mistakes;
}

}  // namespace convrun

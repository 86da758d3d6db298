#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace convrun {

// The words users write for a set of values. Where a value has several, the first is printed.
template <typename Value>
class Names {
 public:
  Names(std::initializer_list<std::pair<std::string_view, Value>> entries) : entries_(entries) {}

  // From a table whose rows have a `name`.
  template <typename Table, typename Row>
  static Names from(const Table& table, Value Row::*value) {
    Names names{};
    for (const Row& row : table) names.entries_.emplace_back(row.name, row.*value);
    return names;
  }

  [[nodiscard]] std::string_view of(const Value& value) const {
    for (const auto& entry : entries_) {
      if (entry.second == value) return entry.first;
    }
    return "?";
  }

  [[nodiscard]] std::vector<std::string_view> all() const {
    std::vector<std::string_view> words;
    for (const auto& entry : entries_) words.push_back(entry.first);
    return words;
  }

  // Takes any letter case.
  [[nodiscard]] Value parse(std::string_view word) const {
    const std::string lower = lowercase(word);
    for (const auto& entry : entries_) {
      if (entry.first == lower) return entry.second;
    }
    throw Error("unknown name", suggest(word, all()));
  }

 private:
  std::vector<std::pair<std::string_view, Value>> entries_;
};

}  // namespace convrun

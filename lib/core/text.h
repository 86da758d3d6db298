#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace convrun {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, with its heavy part compiled once: fmt is used header-only, so that the program
// needs no shared library for it.
template <typename... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

template <typename Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += formatted("{}{}", before, item);
    before = separator;
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator);

// ASCII only, whatever the locale.
std::string lowercase(std::string_view text);

// "1 layer", "3 layers".
std::string counted(int64_t count, std::string_view noun);

// "no such file or directory"
std::string errno_text(int code);

// Control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

// A remedy for a word that is not among `choices`: the nearest one, or else a list of them.
std::string suggest(std::string_view word, const std::vector<std::string_view>& choices);

}  // namespace convrun

#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <system_error>

namespace convrun {
namespace {

// Length of the printable UTF-8 character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return 0;
    code = code << 6U | (next & 0x3FU);
  }
  const uint32_t smallest = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
  const bool reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code >= smallest && code <= 0x10FFFF && !reserved ? length : 0;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string counted(int64_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string errno_text(int code) { return lowercase(std::generic_category().message(code)); }

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length == 0) {
      result += formatted("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& choices) {
  const std::string lower = lowercase(word.substr(0, 200));
  std::string_view nearest;
  size_t nearest_distance = lower.size() < 5 ? 2 : 3;
  for (const std::string_view choice : choices) {
    const size_t distance = edit_distance(lower, choice);
    if (distance < nearest_distance && distance < choice.size()) {
      nearest = choice;
      nearest_distance = distance;
    }
  }
  if (!nearest.empty()) return formatted("Did you mean \"{}\"?", nearest);
  constexpr size_t kMostListed = 30;
  const auto listed = std::span(choices).first(std::min(choices.size(), kMostListed));
  return formatted("Use one of: {}{}.", join(listed),
                   listed.size() < choices.size() ? ", and others" : "");
}

}  // namespace convrun

#include "report/text_width.h"

#include <algorithm>

namespace convrun {
namespace {

// By a character's first byte. From U+3000 on, nearly all are East Asian or emoji, and take two
// columns. wcwidth() would make the output depend on the locale.
size_t columns_of_byte(unsigned char byte) {
  if ((byte & 0xC0U) == 0x80) return 0;
  return byte >= 0xE3 ? 2 : 1;
}

// The bytes of the longest start that fits.
size_t fitting_bytes(std::string_view text, size_t width) {
  size_t used = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    used += columns_of_byte(text[at]);
    if (used > width) return at;
  }
  return text.size();
}

}  // namespace

size_t display_width(std::string_view text) {
  size_t width = 0;
  for (const char byte : text) width += columns_of_byte(byte);
  return width;
}

std::string shortened(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const std::string start =
      std::string(text.substr(0, fitting_bytes(text, (width - 2) / 2))) + "...";
  size_t end = text.size();
  for (size_t used = display_width(start); used + columns_of_byte(text[end - 1]) <= width; --end)
    used += columns_of_byte(text[end - 1]);
  while (end < text.size() && columns_of_byte(text[end]) == 0) ++end;
  return start + std::string(text.substr(end));
}

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  constexpr size_t kDeepestIndent = 8;
  const std::string indent(std::min(text.find_first_not_of(' '), kDeepestIndent) + 2, ' ');
  std::vector<std::string> lines;
  std::string_view before;
  while (true) {
    const size_t fitting = fitting_bytes(text, width - before.size());
    const size_t space = text.rfind(' ', fitting);
    const bool breaks_at_space = fitting < text.size() && space != std::string_view::npos &&
                                 space > text.find_first_not_of(' ');
    const size_t end = breaks_at_space ? space : fitting;
    lines.push_back(std::string(before) + std::string(text.substr(0, end)));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
    if (text.empty()) return lines;
    before = indent;
  }
}

std::vector<std::string> wrapped_command(std::string_view command, size_t width) {
  constexpr std::string_view kGoesOn = " \\";
  std::vector<std::string> lines(1);
  bool is_quoted = false;
  size_t start = 0;
  for (size_t at = command.find_first_not_of(' '); at <= command.size(); ++at) {
    if (at < command.size() && (is_quoted || command[at] != ' ')) {
      if (command[at] == '\'') is_quoted = !is_quoted;
      if (command[at] == '\\' && !is_quoted) ++at;
      continue;
    }
    const std::string_view word = command.substr(start, at - start);
    if (start > 0 && display_width(lines.back()) + display_width(word) + kGoesOn.size() > width) {
      lines.back() += kGoesOn;
      lines.emplace_back("   ");
    }
    lines.back() += word;
    start = at;
  }
  return lines;
}

}  // namespace convrun

#include "report/markup.h"

#include <cctype>

#include "core/text.h"

namespace convrun {

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += letter;
    }
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kMarks = "\\`*[]|#~!@$";
  const std::string plain = " " + xml_text(text) + " ";
  const auto is_in_word = [&](size_t at) {
    return std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string result;
  for (size_t at = 1; at + 1 < plain.size(); ++at) {
    const char letter = plain[at];
    const bool starts_emphasis = letter == '_' && !(is_in_word(at - 1) && is_in_word(at + 1));
    const bool starts_link =
        (letter == ':' && plain[at + 1] != ' ') || (letter == '.' && result.ends_with("www"));
    if (kMarks.find(letter) != std::string_view::npos || starts_emphasis || starts_link)
      result += '\\';
    result += letter;
  }
  return result;
}

std::string markdown_row(const std::vector<std::string>& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

}  // namespace convrun

#pragma once

// Text that must stay text. Control characters become \xNN.

#include <string>
#include <string_view>
#include <vector>

namespace convrun {

// For XML and HTML, in content and in attributes within double quotes.
std::string xml_text(std::string_view text);

// Within a line or a cell of GitHub's Markdown.
std::string markdown_text(std::string_view text);

// Unseen in the rendered text. It tells a report from a file of the user's.
inline constexpr std::string_view kMarkdownStart =
    "[//]: # (This is a report of convrun, and its next run replaces it.)\n\n";

// A line of a table, from cells that are Markdown already.
std::string markdown_row(const std::vector<std::string>& cells);

}  // namespace convrun

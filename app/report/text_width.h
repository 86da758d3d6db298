#pragma once

// Fitting printable UTF-8 text to a terminal's columns.

#include <string>
#include <string_view>
#include <vector>

namespace convrun {

size_t display_width(std::string_view text);

// With dots in place of its middle. The width is at least 3.
std::string shortened(std::string_view text, size_t width);

// Broken at spaces where it has them. Further lines are indented more than the first.
std::vector<std::string> wrapped(std::string_view text, size_t width);

// Broken with backslashes, and never within quotes, so that it can still be pasted into a shell.
std::vector<std::string> wrapped_command(std::string_view command, size_t width);

}  // namespace convrun

#pragma once

// Standard output carries results, and standard error messages and progress.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"

namespace convrun {

enum class Colour { green = 32, red = 31, yellow = 33, faint = 2 };

// For standard output: coloured only on a terminal, and without NO_COLOR.
std::string coloured(std::string_view text, Colour colour);

// From COLUMNS, or else of the terminal. A pipe has no limit.
size_t output_width();

// No notes and no progress from now on. Warnings and errors stay.
void keep_quiet();

void print_line(std::string_view line);
// Made printable, and wrapped to the output's width.
void print_paragraph(std::string_view text);
// One that starts with "warning:" is shown as a warning.
void print_note(std::string_view note, std::string_view layer = {});
void print_error(const Error& error);

// A bar on the last line of a terminal, until the next thing is printed. A pipe gets nothing.
void show_progress(int64_t done, int64_t total, std::string_view label);
void clear_progress();

// Throws if standard output could not be written.
void finish_output();

}  // namespace convrun

#include "report/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/text.h"
#include "report/text_width.h"

namespace convrun {
namespace {

bool is_terminal(std::FILE* stream) {
  const char* term = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

std::string coloured_for(std::FILE* stream, std::string_view text, Colour colour) {
  const char* no_colour = std::getenv("NO_COLOR");
  if (!is_terminal(stream) || (no_colour != nullptr && *no_colour != '\0'))
    return std::string(text);
  return formatted("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

void write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

size_t& progress_width() {
  static size_t width = 0;
  return width;
}

bool& is_quiet() {
  static bool quiet = false;
  return quiet;
}

void print_message(std::string_view kind, Colour colour, std::string_view text) {
  clear_progress();
  write(stderr, formatted("convrun: {} {}\n", coloured_for(stderr, kind, colour), printable(text)));
}

}  // namespace

std::string coloured(std::string_view text, Colour colour) {
  return coloured_for(stdout, text, colour);
}

size_t output_width() {
  constexpr size_t kNarrowest = 60;
  const char* columns = std::getenv("COLUMNS");
  size_t width = columns != nullptr ? std::strtoul(columns, nullptr, 10) : 0;
  winsize size{};
  if (width == 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) width = size.ws_col;
  return width == 0 ? SIZE_MAX : std::max(width, kNarrowest);
}

void keep_quiet() { is_quiet() = true; }

void print_line(std::string_view line) {
  clear_progress();
  write(stdout, formatted("{}\n", line));
}

void print_paragraph(std::string_view text) {
  for (const std::string& line : wrapped(printable(text), output_width())) print_line(line);
}

void print_note(std::string_view note, std::string_view layer) {
  constexpr std::string_view kWarning = "warning: ";
  const bool is_warning = note.starts_with(kWarning);
  if (is_quiet() && !is_warning) return;
  if (is_warning) note.remove_prefix(kWarning.size());
  print_message(is_warning ? "warning:" : "note:", is_warning ? Colour::yellow : Colour::faint,
                formatted("{}{}{}", layer, layer.empty() ? "" : ": ", note));
}

void print_error(const Error& error) { print_message("error:", Colour::red, error.what()); }

void show_progress(int64_t done, int64_t total, std::string_view label) {
  constexpr int64_t kBarWidth = 24;
  constexpr size_t kLongestLabel = 30;
  if (is_quiet() || !is_terminal(stderr)) return;
  clear_progress();
  const auto filled = static_cast<size_t>(std::min(kBarWidth * done / total, kBarWidth));
  const std::string line = formatted("[{:-<{}}] {}/{} {:.{}}", std::string(filled, '#'), kBarWidth,
                                     done, total, printable(label), kLongestLabel);
  write(stderr, line);
  progress_width() = line.size();
}

void clear_progress() {
  if (progress_width() == 0) return;
  write(stderr, formatted("\r{:{}}\r", "", std::min<size_t>(progress_width(), 79)));
  progress_width() = 0;
}

void finish_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw Error("standard output cannot be written", "Send it somewhere else, or make room.");
}

}  // namespace convrun

#pragma once

// What the parser knows, as plain data.

#include <string>

#include "completion.h"
#include "report/report_files.h"

namespace CLI {  // NOLINT(readability-identifier-naming): it is the library's
class App;
}  // namespace CLI

namespace convrun {

// A command line that computes and compares the same, but selects and writes nothing.
std::string command_to_repeat(const CLI::App& command);

// Those that a command line asked for, also if it was refused.
ReportOptions reports_named_in(const CLI::App& app);

std::vector<CommandOutline> outlines_of(const CLI::App& app);

// In single quotes, unless a shell would leave it alone.
std::string shell_word(const std::string& word);

}  // namespace convrun

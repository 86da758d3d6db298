#include "plan/plan.h"

#include <set>

#include "plan/kernel_files.h"

namespace convrun {

std::string source_of(const Program& program) {
  if (!program.edited_source.empty()) return program.edited_source;
  constexpr std::string_view kInclude = "#include \"";
  struct OpenFile {
    std::string name;
    std::vector<std::string> lines;
    size_t next = 0;
  };
  std::string source;
  for (const auto& [name, value] : program.defines)
    source += formatted("#define {} {}\n", name, value);

  std::vector<OpenFile> open;
  std::set<std::string> included;
  // Keeps the driver's messages pointing into the right file.
  const auto mark_line = [&] {
    source += formatted("#line {} \"{}\"\n", open.back().next + 1, open.back().name);
  };
  const auto include = [&](const std::string& name) {
    if (included.insert(name).second) open.push_back({name, split(kernel_files().at(name), '\n')});
    mark_line();
  };
  include(program.file);
  while (!open.empty()) {
    if (open.back().next == open.back().lines.size()) {
      open.pop_back();
      if (!open.empty()) mark_line();
      continue;
    }
    const std::string line = open.back().lines[open.back().next++];
    if (line.starts_with(kInclude)) {
      include(line.substr(kInclude.size(), line.rfind('"') - kInclude.size()));
    } else {
      source += line == "#pragma once" ? "\n" : line + "\n";
    }
  }
  return source;
}

}  // namespace convrun

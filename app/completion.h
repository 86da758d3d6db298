#pragma once

// Completion scripts for shells.

#include <string>
#include <vector>

namespace convrun {

enum class Takes { nothing, text, file, folder };

// What a flag or a command's argument takes.
struct ValueOutline {
  Takes kind = Takes::nothing;
  std::vector<std::string> words;  // to offer for a text
};

struct FlagOutline {
  std::vector<std::string> names;  // with their dashes
  std::string help;
  ValueOutline value;
};

struct CommandOutline {
  std::string name, help;
  std::vector<FlagOutline> flags;
  ValueOutline arguments;
};

// The first outline is the program's own, and the others are its commands.
std::string completion_script(const std::string& shell,
                              const std::vector<CommandOutline>& outlines);

}  // namespace convrun

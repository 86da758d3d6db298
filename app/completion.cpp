#include "completion.h"

#include <span>

#include "parsed_flags.h"

namespace convrun {
namespace {

using Outlines = std::vector<CommandOutline>;

std::string bash_offer(const ValueOutline& value) {
  if (value.kind == Takes::file) return "_convrun_paths -f";
  if (value.kind == Takes::folder) return "_convrun_paths -d";
  return "_convrun_words " + shell_word(join(value.words, " "));
}

std::string bash_branch(const std::string& pattern, const CommandOutline& command,
                        const ValueOutline& arguments) {
  std::string text = formatted("    {})\n      case $previous in\n", pattern);
  std::vector<std::string> names;
  for (const FlagOutline& flag : command.flags) {
    names.insert(names.end(), flag.names.begin(), flag.names.end());
    if (flag.value.kind == Takes::nothing) continue;
    text += formatted("        {}) {}; return;;\n", join(flag.names, "|"), bash_offer(flag.value));
  }
  return text + formatted(
                    "      esac\n"
                    "      if [[ $current == -* ]]; then _convrun_words {}; else {}; fi;;\n",
                    shell_word(join(names, " ")), bash_offer(arguments));
}

std::string for_bash(const Outlines& outlines) {
  std::string branches;
  ValueOutline commands{Takes::text, {}};
  for (const CommandOutline& command : std::span(outlines).subspan(1)) {
    commands.words.push_back(command.name);
    branches += bash_branch(command.name, command, command.arguments);
  }
  return formatted(R"sh(# bash completion for convrun
_convrun_words() {{ mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current"); }}
_convrun_paths() {{
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "$1" -- "$current")
}}
_convrun() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} command=
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  # Bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD-2]}}
  fi
  case $command in
{}{}  esac
}}
complete -F _convrun convrun)sh",
                   branches, bash_branch("*", outlines.front(), commands));
}

std::string zsh_action(const ValueOutline& value) {
  if (value.kind == Takes::file) return ":file:_files";
  if (value.kind == Takes::folder) return ":folder:_files -/";
  if (value.kind == Takes::nothing) return {};
  return value.words.empty() ? ":value: " : formatted(":value:({})", join(value.words, " "));
}

std::string zsh_arguments(const CommandOutline& command) {
  std::string text = "_arguments";
  for (const FlagOutline& flag : command.flags) {
    const std::string help = join(split(flag.help, ']'), "\\]");
    for (const std::string& name : flag.names) {
      const bool takes_equals = name.starts_with("--") && flag.value.kind != Takes::nothing;
      text += " \\\n        " + shell_word(formatted("*{}{}[{}]{}", name, takes_equals ? "=" : "",
                                                     help, zsh_action(flag.value)));
    }
  }
  if (command.arguments.kind == Takes::nothing) return text;
  return text + " \\\n        " + shell_word("*" + zsh_action(command.arguments));
}

std::string for_zsh(const Outlines& outlines) {
  std::string commands;
  std::string branches;
  for (const CommandOutline& command : std::span(outlines).subspan(1)) {
    commands += "\n    " + shell_word(command.name + ":" + command.help);
    branches += formatted("    {})\n      {};;\n", command.name, zsh_arguments(command));
  }
  return formatted(R"sh(#compdef convrun
_convrun() {{
  local -a commands=({})
  if ((CURRENT == 2)); then
    if [[ $PREFIX == -* ]]; then
      {}
    else
      _describe command commands
    fi
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
# It is either loaded from fpath, or sourced.
if [[ $funcstack[1] == _convrun ]]; then _convrun "$@"; else compdef _convrun convrun; fi)sh",
                   commands, zsh_arguments(outlines.front()), branches);
}

std::string fish_offer(const ValueOutline& value) {
  if (value.kind == Takes::file) return " -F";
  if (value.kind == Takes::folder) return " -a '(__fish_complete_directories)'";
  return value.words.empty() ? "" : " -a " + shell_word(join(value.words, " "));
}

std::string for_fish(const Outlines& outlines) {
  const std::string before_command = "complete -c convrun -n __fish_use_subcommand";
  std::string text = "# fish completion for convrun\ncomplete -c convrun -f";
  for (const CommandOutline& command : outlines) {
    const bool is_program = &command == &outlines.front();
    const std::string start =
        is_program
            ? before_command
            : formatted("complete -c convrun -n '__fish_seen_subcommand_from {}'", command.name);
    if (!is_program)
      text += formatted("\n{} -a {} -d {}", before_command, command.name, shell_word(command.help));
    if (command.arguments.kind != Takes::nothing)
      text += "\n" + start + fish_offer(command.arguments);
    for (const FlagOutline& flag : command.flags) {
      text += "\n" + start;
      for (const std::string& name : flag.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (flag.value.kind != Takes::nothing) text += flag.value.kind == Takes::file ? " -r" : " -x";
      text += fish_offer(flag.value) + " -d " + shell_word(flag.help);
    }
  }
  return text;
}

}  // namespace

std::string completion_script(const std::string& shell, const Outlines& outlines) {
  if (shell == "bash") return for_bash(outlines);
  return shell == "zsh" ? for_zsh(outlines) : for_fish(outlines);
}

}  // namespace convrun

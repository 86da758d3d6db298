#include "parsed_flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "variants/variant.h"

namespace convrun {
namespace {

// By the form that the help shows.
ValueOutline value_of(const CLI::Option& option) {
  const std::string form = option.get_type_name();
  const auto words = [](const auto& names) {
    return ValueOutline{Takes::text, {names.begin(), names.end()}};
  };
  if (option.get_expected_min() == 0) return {};
  if (const size_t list = form.find('{'); list != std::string::npos)
    return words(split(form.substr(list + 1, form.find('}') - list - 1), ','));
  if (form == "DIR") return {Takes::folder, {}};
  if (form.empty() || form.ends_with("FILE") || form == "MODEL") return {Takes::file, {}};
  if (option.check_lname("device")) return {Takes::text, {"gpu", "cpu", "reference"}};
  if (option.check_lname("rounding")) return words(kRoundingNames.all());
  if (option.check_lname("dtype")) return words(dtype_names().all());
  if (!option.check_lname("kernel")) return {Takes::text, {}};
  ValueOutline kernels{Takes::text, {"portable"}};
  for (const Variant* variant : all_variants()) kernels.words.emplace_back(variant->name());
  return kernels;
}

CommandOutline outline_of(const CLI::App& command) {
  CommandOutline outline{command.get_name(), command.get_description(), {}, {}};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) {
      outline.arguments = value_of(*option);
      continue;
    }
    FlagOutline& flag =
        outline.flags.emplace_back(FlagOutline{{}, option->get_description(), value_of(*option)});
    for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
  }
  return outline;
}

}  // namespace

std::vector<CommandOutline> outlines_of(const CLI::App& app) {
  std::vector<CommandOutline> outlines{outline_of(app)};
  for (const CLI::App* command : app.get_subcommands(nullptr))
    outlines.push_back(outline_of(*command));
  return outlines;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,/:@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + join(split(word, '\''), R"('\'')") + "'";
}

std::string command_to_repeat(const CLI::App& command) {
  std::vector<std::string> words{"convrun", "run"};
  for (const std::string& path : command.get_option("PATH")->results())
    words.push_back(shell_word(path.starts_with('-') && path != "-" ? "./" + path : path));
  for (const std::string flag :
       {"--device", "--kernel", "--kernels-from", "--input", "--input-shape", "--until", "--mean",
        "--std", "--bgr", "--skip-unsupported", "--rounding", "--set", "--sweep", "--fuse",
        "--expect-dir", "--isolate", "--check", "--atol", "--rtol"}) {
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option == nullptr) continue;
    for (const std::string& value : option->results()) {
      const char* between = value.starts_with('-') ? "=" : " ";
      words.push_back(option->get_expected_min() == 0 ? flag : flag + between + shell_word(value));
    }
  }
  return join(words, " ");
}

ReportOptions reports_named_in(const CLI::App& app) {
  ReportOptions reports;
  for (const CLI::App* command : app.get_subcommands()) {
    const auto path_of = [command](const char* flag) {
      const CLI::Option* option = command->get_option_no_throw(flag);
      if (option == nullptr || option->results().empty()) return Path();
      // The flag lacked its file, and took the next flag for it.
      return option->results().back().starts_with('-') ? Path() : Path(option->results().back());
    };
    reports.csv = path_of("--csv");
    reports.junit = path_of("--junit");
    reports.html = path_of("--html");
    reports.markdown = path_of("--markdown");
    reports.heat_map = path_of("--diff-image");
  }
  return reports;
}

}  // namespace convrun

// The manual and the help stay true to the program.

#include <set>

#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// Makes the files that the manual speaks of as the reader's own.
constexpr const char* kStandIns = R"sh(
    set -e; export CONVRUN_DEVICE=reference
    cp -R "$REPOSITORY/configs" "$REPOSITORY/samples" .; ln -s "$REPOSITORY/test" .
    mkdir build; ln -s "$(command -v convrun)" build
    cp test/models/data/int8.tflite model.tflite; cp test/models/data/float.onnx model.onnx
    cp samples/cat.png test/models/data/float.data .
    cp test/io/data/progressive.jpg cat.jpg; cp cat.jpg yours.jpg
    cp test/models/data/float32.tflite float.tflite; cp configs/conv2d.json layer.json
    mkdir photos; cp cat.png cat.jpg photos; printf '%s\n' ant bee cat dog eel fox gnu hen > labels.txt
    convrun run model.tflite --input cat.png --rounding litert --output-dir expected
    convrun import model.tflite --input cat.png -o .
    convrun run network.json --output-dir dumps --output-format raw
    convrun run network.json --output-dir goldens)sh";

std::string page(const Path& path) { return std::string(as_text(read_file(path, 1 << 20))); }

struct Example {
  std::string command;
  std::vector<std::string> shown_findings;  // the indented lines of its output, if that is shown
};

// The commands in code blocks, and in the last column of tables.
std::vector<Example> examples_in(const std::string& text) {
  std::vector<Example> examples;
  std::string fence;
  for (std::string line : split(text, '\n')) {
    if (line.starts_with("```")) fence = line.substr(3);
    if (fence == "console" && line.starts_with("  "))
      examples.back().shown_findings.push_back(line);
    const size_t cell = line.rfind(" | `convrun ");
    const bool is_cell = cell != std::string::npos && line.ends_with("` |");
    if (is_cell) line = line.substr(cell + 4, line.size() - cell - 7);
    if (line.starts_with("$ ")) line.erase(0, 2);
    if ((is_cell || fence == "sh" || fence == "console") &&
        (line.starts_with("convrun ") || line.starts_with("build/convrun "))) {
      examples.push_back({line, {}});
    }
  }
  return examples;
}

}  // namespace

TEST_CASE("commands are found wherever the manual gives them", "[manual]") {
  const std::vector<Example> found = examples_in(
      "convrun is prose\n```sh\nconvrun a\nbuild/convrun b\n```\n| to | `convrun c` |\n"
      "```console\n$ convrun d\n  shown\n```\n```text\nconvrun USAGE\n```\n");
  std::string text;
  for (const Example& example : found) text += example.command + join(example.shown_findings) + ";";
  CHECK(text == "convrun a;build/convrun b;convrun c;convrun d  shown;");
}

TEST_CASE("the manual's commands work, and print what it shows", "[program][manual]") {
  std::vector<Path> pages = list_folder("docs", {".md"});
  pages.insert(pages.end(), {"README.md", "samples/README.md"});
  std::set<Path> untried{
      "README.md",       "samples/README.md", "docs/ci.md",       "docs/command-line.md",
      "docs/configs.md", "docs/models.md",    "docs/numerics.md", "docs/recipes.md"};
  for (const Path& path : pages) {
    const Scratch scratch;
    REQUIRE(scratch.shell(kStandIns).status == 0);
    for (const Example& example : examples_in(page(path))) {
      const Outcome outcome = scratch.shell(example.command);
      INFO(path << ": " << example.command << '\n' << outcome.out << outcome.err);
      CHECK(outcome.status ==
            (occurrences(join(example.shown_findings), "likely cause") > 0 ? 1 : 0));
      // What follows a semicolon depends on the device.
      for (const std::string& line : example.shown_findings) {
        CHECK(outcome.out == Containing{line.substr(0, line.find(';'))});
      }
      untried.erase(path);
    }
  }
  CHECK(untried.empty());
}

TEST_CASE("each command's help ends with an example, and its flags are in the manual",
          "[program][manual]") {
  const std::string command = GENERATE("", "run", "bench", "tune", "import", "compare", "inspect",
                                       "completion", "devices", "selftest");
  const Outcome help = Scratch().run(command + " --help");
  CHECK(help.status == 0);
  const size_t example = help.out.rfind("Example:");
  REQUIRE(example != std::string::npos);
  CHECK(help.out.substr(example) == Containing{"convrun " + command});

  std::string manual;
  for (const Path& path : list_folder("docs", {".md"})) manual += page(path);
  std::string man_page = page("docs/convrun.1.in");
  std::erase(man_page, '\\');
  for (size_t at = help.out.find("--"); at < example; at = help.out.find("--", at + 2)) {
    const std::string flag =
        help.out.substr(at, help.out.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at) - at);
    CAPTURE(flag);
    CHECK(occurrences(man_page, flag) > 0);
    CHECK(occurrences(manual, flag) > 0);
  }
}

TEST_CASE("--version names the program", "[program][manual]") {
  CHECK(Scratch().run("--version").out == "convrun " CONVRUN_VERSION "\n");
}

}  // namespace convrun::test

// The table, the page, the Markdown report, and completion.

#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/project.h"

namespace convrun::test {
namespace {

const std::string kHostileName = "<script>alert(1)</script> | [a](http://b) *c* `d` \"e\"";

// A layer that matches, one that differs and has a hostile name, and one that is not compared.
struct Showcase : Project {
  Showcase() {
    write("wrong.npy", floats({0, 4, 7}));
    write("labels.txt", "<b>ant</b>\nbee\n<img src=x>\n");
    auto chain = nlohmann::json::parse(kChain);
    chain["layers"][0].update({{"activation", "identity"}, {"expect", "x.npy"}});
    chain["layers"][1].update({{"name", kHostileName}, {"expect", "wrong.npy"}});
    write("chain.json", chain.dump());
  }
};

}  // namespace

TEST_CASE("the table fits the terminal, and keeps what matters most", "[program][readable]") {
  const Showcase showcase;
  const size_t width = GENERATE(80, 100, 132);
  const std::string command = GENERATE(
      "run chain.json --top 2", "bench chain.json --time 0", "run chain.json --dry-run",
      R"(run "$REPOSITORY/test/models/data/int8.tflite" --against "$REPOSITORY/test/models/data/float32.tflite")",
      R"(inspect "$REPOSITORY/test/models/data/int8.tflite")", "compare x.npy wrong.npy");
  const Outcome outcome =
      showcase.shell(formatted("COLUMNS={} CONVRUN_DEVICE=reference convrun {}", width, command));
  INFO(command << '\n' << outcome.out << outcome.err);
  CHECK(outcome.status < 2);
  for (const std::string& line : split(outcome.out, '\n')) CHECK(line.size() <= width);
  if (command != "run chain.json --top 2") return;
  for (const char* part : {" time ", "mismatch", "ok, not compared", "\n3 layers: ", "\nslowest: "})
    CHECK(outcome.out == Containing{part});
  CHECK(occurrences(outcome.out, "transfer") == 0);
  CHECK(outcome.out.ends_with("failed, with exit status 1\n"));
}

TEST_CASE("--quiet prints only failures and the summary", "[program][readable]") {
  const Showcase showcase;
  const Outcome failed = showcase.run("run chain.json --quiet --diff-image d.png");
  CHECK(failed.out == Containing{"differ from wrong.npy"});
  CHECK(occurrences(failed.out, "matches") + occurrences(failed.out, "ok, not") == 0);
  CHECK(failed.err.empty());
  CHECK(showcase.run("run chain.json --quiet --filter a").out ==
        "passed: 1 of 1 layer compared, and none differs\n");
}

TEST_CASE("a run without a GPU says so only in its first line", "[program][readable]") {
  const Outcome outcome = Project().shell(
      "env -u CONVRUN_DEVICE -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=pocl.icd convrun run relu.json "
      "--dry-run");
  CHECK(split(outcome.out, '\n').front().ends_with("; there is no GPU"));
  CHECK(outcome.err.empty());
}

TEST_CASE("the page stands alone, and users' words stay text", "[program][readable]") {
  const Showcase showcase;
  CHECK(showcase.run("run chain.json --labels labels.txt --html r.html --markdown r.md").status ==
        1);
  const std::string page = showcase.text("r.html");
  CHECK(page == Containing{"<h1>failed, with exit status 1</h1>"});
  CHECK(occurrences(page, "<svg ") == 3);
  CHECK(occurrences(page, "<tr id=") == 3);
  CHECK(occurrences(page, " src=\"") == 1);
  CHECK(page == Containing{"src=\"data:image/png;base64,iVBORw0KGgo"});
  CHECK(occurrences(page, " href=\"") == occurrences(page, " href=\"#"));
  CHECK(occurrences(page, "<script>") == 1);
  CHECK(page == Containing{"&lt;img src=x&gt;"});

  const std::string markdown = showcase.text("r.md");
  CHECK(markdown == Containing{"## convrun failed"});
  CHECK(
      markdown ==
      Containing{
          R"(| &lt;script&gt;alert(1)&lt;/script&gt; \| \[a\](http\://b) \*c\* \`d\` &quot;e&quot; |)"});
  CHECK(occurrences(markdown, "<img") + occurrences(markdown, "<b>") == 0);
}

TEST_CASE("the page's table sorts and filters in a browser", "[program][browser]") {
  const Showcase showcase;
  REQUIRE(showcase.run("run chain.json --html r.html").status == 1);
  showcase.write("probe.html", showcase.text("r.html") + R"js(<script>
      const order = () => [...body.rows].filter((row) => !row.hidden).map((row) => row.id).join();
      const sortBy = (title) => (headings.find((each) => each.textContent === title).click(), order());
      const seen = [sortBy("layer"), sortBy("SQNR"), sortBy("SQNR")];
      const filter = document.querySelector("input");
      filter.value = "MISMATCH";
      filter.dispatchEvent(new Event("input"));
      onload = () => document.title = [...seen, order(), document.images[0].naturalWidth].join(" ");
      </script>)js");
  const Outcome shown = showcase.shell(
      "timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--user-data-dir=profile --dump-dom probe.html | grep -o '<title>[^<]*' | head -n 1");
  CHECK(shown.out == "<title>row1,row0,row2 row0,row1,row2 row1,row0,row2 row1 3\n");
}

TEST_CASE("bash completes commands, flags, words and files", "[program][readable]") {
  const Project project;
  project.write("try.bash", R"sh(source <(convrun completion bash)
      COMP_WORDS=(convrun "$@"); COMP_CWORD=$#; _convrun; echo "${COMPREPLY[*]}")sh");
  const auto offered = [&](const std::string& words) {
    return project.shell("bash try.bash " + words).out;
  };
  CHECK(offered("com") == "compare completion\n");
  CHECK(offered("run --kernels") == "--kernels-from\n");
  CHECK(offered("devices --j") == "--json\n");
  CHECK(offered("bench --rounding = xn") == "xnnpack\n");
  CHECK(offered("run --check re") == "relu.json\n");
  CHECK(project.run("completion csh").status == 2);
}

TEST_CASE("zsh and fish take their completion scripts", "[program][shells]") {
  const Project project;
  CHECK(
      project
          .shell(
              "convrun completion fish > c.fish; HOME=$PWD fish -c 'source c.fish; "
              "complete -C \"convrun run --rounding xn\"; complete -C \"convrun insp\"' | cut -f 1")
          .out == "xnnpack\ninspect\n");
  // It completes only on a terminal.
  project.write("try.zsh", R"sh(
      convrun completion zsh > _convrun; zmodload zsh/zpty; zpty shell zsh -f
      zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D'
      zpty -w shell $'convrun run --isol\t--rounding xn\trel\t\C-aecho >line '
      zpty -w shell exit; zpty -r shell >/dev/null; cat line)sh");
  CHECK(project.shell("timeout 60 zsh -f try.zsh").out ==
        "convrun run --isolate --rounding xnnpack relu.json\n");
}

}  // namespace convrun::test

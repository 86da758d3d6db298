// Commands give the flags, statuses, rows and reports that they gave in release 0.1.0.

#include <set>

#include "release/fixtures.h"
#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using nlohmann::json;

std::string tensor_text(const json& tensor) {
  return tensor.at("dtype").get<std::string>() + tensor.at("shape").dump();
}

// Floats may move within their tolerance, so only 8-bit outputs have a checksum.
std::string row_text(const Fixtures& fixtures, const json& layer) {
  std::vector<std::string> words{layer.at("name"), layer.at("op"), layer.at("status")};
  for (const json& input : layer.value("inputs", json::array()))
    words.push_back(tensor_text(input));
  words.emplace_back("->");
  const json output = layer.value("output", json::object());
  if (!output.empty()) words.push_back(tensor_text(output));
  if (layer.contains("tensor")) words.push_back(layer["tensor"]);
  if (output.contains("file") && output.value("dtype", "").ends_with("int8")) {
    const Outcome sum = fixtures.shell(formatted("cksum < '{}'", output.value("file", "")));
    words.push_back("crc=" + split(sum.out, ' ').front());
  }
  return join(words, " ");
}

std::vector<std::string> transcript_of(const Fixtures& fixtures, const std::string& arguments) {
  const bool has_rows = arguments.ends_with("--json");
  std::filesystem::remove_all(fixtures / "outputs");
  const Outcome outcome = fixtures.replay(arguments + (has_rows ? " --output-dir outputs" : ""));
  std::vector<std::string> lines{formatted("exit {}", outcome.status)};
  if (!has_rows || outcome.out.empty()) return lines;
  const json report = json::parse(outcome.out);
  for (const json& layer : report.at("layers")) lines.push_back(row_text(fixtures, layer));
  return lines;
}

// Of these only the type lasts: they hold times, messages, or what depends on the machine.
bool may_vary(const std::string& field) {
  static const std::set<std::string> fields{
      "version", "device",   "devices", "runs",         "time_us",        "compile_ms",
      "gflops",  "seconds",  "reason",  "gbytes_per_s", "roofline_share", "transfer_ms",
      "error",   "failures", "notes",   "tuning",       "kernel_reason",  "atol"};
  return fields.contains(field);
}

void check_fields(const json& then, const json& now, const std::string& place, bool varies) {
  CAPTURE(place);
  REQUIRE(now.type_name() == std::string(then.type_name()));
  if (then.is_object()) {
    for (const auto& [field, value] : then.items()) {
      CAPTURE(field);
      REQUIRE(now.contains(field));
      check_fields(value, now[field], formatted("{}.{}", place, field), varies || may_vary(field));
    }
  } else if (then.is_array()) {
    REQUIRE((varies ? now.size() >= then.size() : now.size() == then.size()));
    for (size_t i = 0; i < then.size(); ++i)
      check_fields(then[i], now[i], formatted("{}[{}]", place, i), varies);
  } else if (!varies) {
    CHECK(now == then);
  }
}

}  // namespace

TEST_CASE("each command has the flags of 0.1.0", "[program][release]") {
  const Fixtures fixtures;
  const std::vector<std::string> commands = fixtures.lines("flags.txt");
  REQUIRE(commands.size() == 7);
  for (const std::string& line : commands) {
    const std::vector<std::string> words = split(line, ' ');
    std::string help = fixtures.replay(words.front() + " --help").out;
    std::ranges::replace_if(
        help, [](char letter) { return letter == ',' || letter == '\n'; }, ' ');
    CAPTURE(words.front());
    for (const std::string& flag : std::span(words).subspan(1))
      CHECK(help == Containing{" " + flag + " "});
  }
}

TEST_CASE("commands give the statuses, rows and tensors of 0.1.0", "[program][release]") {
  const Fixtures fixtures;
  std::vector<std::pair<std::string, std::vector<std::string>>> runs;
  for (const std::string& line : fixtures.lines("runs.txt")) {
    if (line.starts_with("$ ")) {
      runs.push_back({line.substr(2), {}});
    } else {
      runs.back().second.push_back(line);
    }
  }
  REQUIRE(runs.size() == 48);
  for (const auto& [arguments, then] : runs) {
    INFO(arguments);
    const std::vector<std::string> now = transcript_of(fixtures, arguments);
    CHECK(now.size() == then.size());
    const auto [line_now, line_then] = std::ranges::mismatch(now, then);
    CHECK((line_now == now.end() ? "" : *line_now) == (line_then == then.end() ? "" : *line_then));
  }
}

TEST_CASE("JSON reports have the fields of 0.1.0", "[program][release]") {
  const Fixtures fixtures;
  json baseline = fixtures.stored("reports/baseline.json");
  for (json& layer : baseline["layers"]) layer["time_us"]["median"] = 1e-6;
  fixtures.write("fast_baseline.json", baseline.dump());
  const std::vector<std::string> reports = fixtures.lines("reports.txt");
  REQUIRE(reports.size() == 9);
  for (const std::string& line : reports) {
    const std::string name = line.substr(0, line.find(':'));
    check_fields(fixtures.stored("reports/" + name + ".json"),
                 fixtures.report(line.substr(name.size() + 2)), name, false);
  }
}

TEST_CASE("selftest lists the kernels of 0.1.0, with its fields", "[program][release]") {
  const Fixtures fixtures;
  // PoCL fails each build at once for an option that it lacks, which saves a minute.
  json now = json::parse(
      fixtures.shell("POCL_EXTRA_BUILD_FLAGS=-absent convrun selftest --device cpu --json").out);
  std::map<std::string, json> listed;
  for (const json& kernel : now.at("kernels")) listed[kernel.at("kernel")] = kernel;
  for (const std::string& line : fixtures.lines("kernels.txt")) {
    CAPTURE(line);
    CHECK(listed.contains(split(line, ' ').front()));
  }

  json then = fixtures.stored("reports/selftest.json");
  for (const json& kernel : then["kernels"]) {
    const std::string name = kernel["kernel"];
    CHECK(listed[name]["status"] == kernel["status"]);
    check_fields(kernel, listed[name], name, true);
  }
  then.erase("kernels");
  check_fields(then, now, "selftest", false);
}

TEST_CASE("the CSV report starts with the columns of 0.1.0", "[program][release]") {
  const Fixtures fixtures;
  REQUIRE(fixtures.replay("run imported/layers/003_add.json --csv now.csv").status == 0);
  const std::vector<std::string> then = fixtures.lines("reports/run.csv");
  const std::vector<std::string> now = fixtures.lines("now.csv");
  REQUIRE(now.size() == 2);
  CHECK(now[0].starts_with(then[0].substr(0, then[0].find('\r'))));
  // Times follow the type.
  CHECK(now[1].starts_with(then[1].substr(0, then[1].find("int8,"))));
}

}  // namespace convrun::test

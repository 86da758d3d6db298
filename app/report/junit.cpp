#include <algorithm>

#include "report/formats.h"
#include "report/phrases.h"

namespace convrun {
namespace {

// XML cannot hold control characters at all, even escaped.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += letter;
    }
  }
  return result;
}

std::string test_case(const LayerResult& result) {
  const std::string start =
      formatted(R"(    <testcase name="{}" classname="{}" time="{:.6f}")", escaped(result.name),
                escaped(result.source), result.timing.median / 1e6);
  if (result.status() == Status::ok) return start + "/>\n";
  std::vector<std::string> lines =
      result.error ? std::vector<std::string>{result.error->what()} : findings(result);
  for (std::string& line : lines) line = escaped(line);
  return formatted("{0}>\n      <{1} type=\"{2}\" message=\"{3}\">{4}</{1}>\n    </testcase>\n",
                   start, result.error ? "error" : "failure", kStatusNames.of(result.status()),
                   lines.front(), join(lines, "\n"));
}

LayerResult as_row(const NetworkResult& network) {
  LayerResult row;
  row.name = network.name;
  row.source = network.source;
  row.error = network.error;
  row.timing = network.timing;
  row.baseline_us = network.baseline_us;
  row.is_slower = network.is_slower;
  return row;
}

}  // namespace

std::string as_junit(const std::vector<LayerResult>& results,
                     const std::vector<NetworkResult>& networks) {
  std::string cases;
  int64_t failures = 0;
  int64_t errors = 0;
  double seconds = 0;
  int64_t tests = 0;
  const auto add = [&](const LayerResult& result) {
    ++tests;
    cases += test_case(result);
    if (result.status() != Status::ok) ++(result.error ? errors : failures);
    seconds += result.timing.median / 1e6;
  };
  std::ranges::for_each(results, add);
  for (const NetworkResult& network : networks) {
    if (network.error || network.is_slower) add(as_row(network));
  }
  return formatted(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
      "</testsuite>\n</testsuites>\n",
      formatted(R"(name="convrun" tests="{}" failures="{}" errors="{}" time="{:.6f}")", tests,
                failures, errors, seconds),
      cases);
}

}  // namespace convrun

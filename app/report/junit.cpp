#include <algorithm>

#include "report/formats.h"
#include "report/markup.h"
#include "report/phrases.h"

namespace convrun {
namespace {

// Its time may have been the test.
bool proves_nothing(const LayerResult& result) {
  return result.status() == Status::ok && result.evidence() != Evidence::compared &&
         !result.baseline_us;
}

std::string test_case(const LayerResult& result) {
  const std::string start =
      formatted(R"(    <testcase name="{}" classname="{}" time="{:.6f}")", xml_text(result.name),
                xml_text(result.source), result.timing.median / 1e6);
  if (proves_nothing(result)) {
    return formatted("{}>\n      <skipped message=\"{}\"/>\n    </testcase>\n", start,
                     caveat_of(result.evidence()));
  }
  if (result.status() == Status::ok) return start + "/>\n";
  std::vector<std::string> lines = failure_lines(result);
  for (std::string& line : lines) line = xml_text(line);
  return formatted("{0}>\n      <{1} type=\"{2}\" message=\"{3}\">{4}</{1}>\n    </testcase>\n",
                   start, result.error ? "error" : "failure", kStatusNames.of(result.status()),
                   lines.front(), join(lines, "\n"));
}

}  // namespace

std::string as_junit(const Record& record) {
  std::string cases;
  int64_t tests = 0;
  int64_t failures = 0;
  int64_t errors = 0;
  int64_t skipped = 0;
  double seconds = 0;
  const auto add = [&](const LayerResult& result) {
    ++tests;
    cases += test_case(result);
    if (result.status() != Status::ok) ++(result.error ? errors : failures);
    if (proves_nothing(result)) ++skipped;
    seconds += result.timing.median / 1e6;
  };
  std::ranges::for_each(record.layers, add);
  std::ranges::for_each(record.other_failures(), add);
  return formatted(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
      "</testsuite>\n</testsuites>\n",
      formatted(R"(name="convrun" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.6f}")",
                tests, failures, errors, skipped, seconds),
      cases);
}

}  // namespace convrun

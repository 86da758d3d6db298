#include "report/phrases.h"

#include <cmath>
#include <span>

namespace convrun {
namespace {

std::string tolerance_of(const Comparison& comparison) {
  const Tolerance& tolerance = comparison.tolerance;
  if (tolerance.atol == 0 && tolerance.rtol == 0) return "exact";
  return formatted("atol {:.3g}, rtol {:.3g}", tolerance.atol, tolerance.rtol);
}

std::string tidy_path(const std::filesystem::path& path) { return path.lexically_normal(); }

std::string against(const Comparison& comparison) { return tidy_path(comparison.against); }

void add_failure(const Comparison& comparison, std::vector<std::string>& lines) {
  if (comparison.shapes_match()) {
    lines.push_back(formatted("{} of {} differ from {} ({})", comparison.differing,
                              counted(comparison.elements, "element"), against(comparison),
                              tolerance_of(comparison)));
    lines.push_back(formatted("largest error: {:.6g} absolute, {:.6g} relative",
                              comparison.max_absolute, comparison.max_relative));
  } else {
    lines.push_back(formatted("the shape is {}, but that of {} is {}",
                              to_string(comparison.actual_shape), against(comparison),
                              to_string(comparison.expected_shape)));
  }
  for (const Difference& difference : comparison.worst) {
    lines.push_back(formatted("  at {}: {:.10g}, expected {:.10g}",
                              to_string(difference.coordinates), difference.actual,
                              difference.expected));
  }
  for (const std::string& cause : comparison.causes) lines.push_back("likely cause: " + cause);
}

std::vector<std::string> findings(const LayerResult& result) {
  std::vector<std::string> lines;
  for (const Comparison& comparison : result.comparisons) {
    if (!comparison.passed()) add_failure(comparison, lines);
  }
  if (result.baseline_us && result.timing.runs > 0) {
    lines.push_back(against_baseline(result.timing, *result.baseline_us));
  }
  for (const Comparison& comparison : result.comparisons) {
    if (!comparison.passed() || comparison.pairing) continue;
    lines.push_back(formatted("matches {} ({}{})", against(comparison), tolerance_of(comparison),
                              comparison.max_absolute > 0
                                  ? formatted("; largest error {:.3g}", comparison.max_absolute)
                                  : ""));
  }
  return lines;
}

}  // namespace

std::string amount(double value) {
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.1 ? 2 : 4;
  return formatted("{:.{}f}", value, decimals);
}

std::string duration(double microseconds) {
  if (microseconds >= 1e6) return amount(microseconds / 1e6) + " s";
  if (microseconds >= 1e3) return amount(microseconds / 1e3) + " ms";
  return amount(microseconds) + " us";
}

std::string against_baseline(const Timing& timing, double baseline_us) {
  return formatted("{:+.1f}% against the baseline's {}", 100 * (timing.median / baseline_us - 1),
                   duration(baseline_us));
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMostNamed = 12;
  if (names.size() <= kMostNamed) return join(names);
  return formatted("{} and {} more", join(std::span(names).first(kMostNamed)),
                   names.size() - kMostNamed);
}

std::string decibels(double sqnr_db) {
  return sqnr_db == HUGE_VAL ? "exact" : formatted("{:.1f} dB", sqnr_db);
}

std::string_view caveat_of(Evidence evidence) {
  switch (evidence) {
    case Evidence::none: return "not compared";
    case Evidence::dry_run: return "in a dry run";
    case Evidence::after_skip: return "after a skip";
    case Evidence::ranked: return "only ranked";
    case Evidence::compared: break;
  }
  return {};
}

std::string status_in_words(Status status, Evidence evidence, bool has_random_data) {
  std::string words(kStatusNames.of(status));
  if (has_random_data) words += " (random data)";
  if (status == Status::ok && evidence != Evidence::compared)
    words += formatted(", {}", caveat_of(evidence));
  return words;
}

std::string status_in_words(const LayerResult& result, bool tells_of_random_data) {
  return status_in_words(result.status(), result.evidence(),
                         tells_of_random_data && !result.random_tensors.empty());
}

std::vector<std::string> failure_lines(const LayerResult& result) {
  if (!result.error) return findings(result);
  std::vector<std::string> lines{result.error->what()};
  for (const Error& error : result.further_errors) lines.emplace_back(error.what());
  return lines;
}

std::vector<std::string> remarks_on(const LayerResult& result) {
  std::vector<std::string> lines;
  if (result.fused.size() > 1) lines.push_back("fuses " + join(result.fused));
  if (result.is_dry_run && !result.kernel.empty()) {
    lines.push_back(
        formatted("{}{}{}", result.reason, result.tuning.empty() ? "" : "; ", result.tuning));
  }
  if (!result.edited_kernel.empty())
    lines.push_back("its kernel is " + tidy_path(result.edited_kernel));
  for (const Score& score : result.top) {
    lines.push_back(formatted("{:>9.4g}  {}{}", score.score, score.index,
                              score.label.empty() ? "" : " " + score.label));
  }
  return lines;
}

std::vector<std::string> details_of(const LayerResult& result) {
  std::vector<std::string> lines = remarks_on(result);
  if (!result.output_file.empty()) lines.push_back("wrote " + tidy_path(result.output_file));
  if (!result.dumped_kernel.empty()) lines.push_back("wrote " + tidy_path(result.dumped_kernel));
  for (const std::string& change : result.updated_goldens) lines.push_back("updated " + change);
  for (std::string& line : findings(result)) lines.push_back(std::move(line));
  if (result.follows_skip && result.status() == Status::mismatch)
    lines.emplace_back("its input comes from the random data in place of a skipped operator");
  return lines;
}

}  // namespace convrun

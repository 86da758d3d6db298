#include "report/phrases.h"

namespace convrun {
namespace {

std::string tolerance_of(const Comparison& comparison) {
  const Tolerance& tolerance = comparison.tolerance;
  if (tolerance.atol == 0 && tolerance.rtol == 0) return "exact";
  return formatted("atol {:.3g}, rtol {:.3g}", tolerance.atol, tolerance.rtol);
}

std::string against(const Comparison& comparison) {
  return std::filesystem::path(comparison.against).lexically_normal().string();
}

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

std::vector<std::string> findings(const LayerResult& result) {
  std::vector<std::string> lines;
  for (const Comparison& comparison : result.comparisons) {
    if (!comparison.passed()) add_failure(comparison, lines);
  }
  if (result.baseline_us && result.timing.runs > 0) {
    lines.push_back(against_baseline(result.timing, *result.baseline_us));
  }
  for (const Comparison& comparison : result.comparisons) {
    if (!comparison.passed()) continue;
    lines.push_back(formatted("matches {} ({}{})", against(comparison), tolerance_of(comparison),
                              comparison.max_absolute > 0
                                  ? formatted("; largest error {:.3g}", comparison.max_absolute)
                                  : ""));
  }
  return lines;
}

}  // namespace convrun

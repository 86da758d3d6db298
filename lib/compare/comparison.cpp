#include "compare/comparison.h"

#include <algorithm>
#include <cmath>

namespace convrun {
namespace {

double largest_finite(const Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double magnitude = std::abs(tensor.at(i));
    if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
  }
  return largest;
}

}  // namespace

double absolute_error(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  return std::isfinite(actual) && std::isfinite(expected) ? std::abs(actual - expected) : HUGE_VAL;
}

bool Tolerance::accepts(double actual, double expected) const {
  const double error = absolute_error(actual, expected);
  return error == 0 || (std::isfinite(error) && error <= atol + rtol * std::abs(expected));
}

Tolerance tolerance_for(const GivenTolerance& given, DType actual, const Tensor& expected,
                        Math math) {
  if (given.any() || !is_float(actual)) return {given.atol.value_or(0), given.rtol.value_or(0)};
  const double magnitude = largest_finite(expected);
  if (math == Math::tf32) return {2e-3 * magnitude, 2e-3};
  if (actual == DType::float16 || expected.dtype() == DType::float16) {
    constexpr double kSmallestHalf = 0x1p-24;
    return {std::max(1e-4 * magnitude, kSmallestHalf), 2e-3};
  }
  return {1e-5 * magnitude, 1e-4};
}

bool equal_in_order(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (actual.size() != expected.size()) return false;
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (!tolerance.accepts(actual.at(i), expected.at(i))) return false;
  }
  return true;
}

Comparison compare(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  constexpr size_t kWorstKept = 5;
  Comparison result;
  result.actual_shape = actual.shape();
  result.expected_shape = expected.shape();
  result.tolerance = tolerance;
  result.elements = actual.size();
  if (!result.shapes_match()) return result;
  // Most exact comparisons pass, and need not look at each element.
  if (actual.dtype() == expected.dtype() &&
      std::memcmp(actual.bytes().data(), expected.bytes().data(), actual.bytes().size()) == 0) {
    return result;
  }

  std::vector<std::pair<double, int64_t>> worst;  // minus the error, and the index
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double wanted = expected.at(i);
    const double error = absolute_error(actual.at(i), wanted);
    if (error == 0) continue;
    result.max_absolute = std::max(result.max_absolute, error);
    if (wanted != 0) {
      result.max_relative =
          std::max(result.max_relative, std::isinf(error) ? error : error / std::abs(wanted));
    }
    if (tolerance.accepts(actual.at(i), wanted)) continue;
    ++result.differing;
    const std::pair entry{-error, i};
    worst.insert(std::upper_bound(worst.begin(), worst.end(), entry), entry);
    if (worst.size() > kWorstKept) worst.pop_back();
  }
  for (const auto& [error, index] : worst) {
    result.worst.push_back(
        {coordinates_of(index, actual.shape()), actual.at(index), expected.at(index)});
  }
  return result;
}

}  // namespace convrun

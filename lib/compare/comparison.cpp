#include "compare/comparison.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "compare/golden_scale.h"
#include "core/parallel.h"

namespace convrun {
namespace {

constexpr int64_t kElementCost = 10;

// What some elements add to a comparison.
struct Tally {
  int64_t differing = 0;
  double max_absolute = 0;
  double max_relative = 0;
  // Sums of products, over the elements that are finite on both sides.
  double actual_power = 0, expected_power = 0, cross_power = 0, error_power = 0;
  std::vector<std::pair<double, int64_t>> worst;  // minus the error, and the index

  void keep_if_among_worst(std::pair<double, int64_t> entry) {
    constexpr size_t kWorstKept = 5;
    worst.insert(std::upper_bound(worst.begin(), worst.end(), entry), entry);
    if (worst.size() > kWorstKept) worst.pop_back();
  }

  void add(int64_t index, double actual, double expected, Tolerance tolerance) {
    const double error = absolute_error(actual, expected);
    error_power += error * error;
    if (std::isfinite(actual) && std::isfinite(expected)) {
      actual_power += actual * actual;
      expected_power += expected * expected;
      cross_power += actual * expected;
    }
    if (error == 0) return;
    max_absolute = std::max(max_absolute, error);
    if (expected != 0) {
      max_relative = std::max(max_relative, std::isinf(error) ? error : error / std::abs(expected));
    }
    if (tolerance.accepts(actual, expected)) return;
    ++differing;
    keep_if_among_worst({-error, index});
  }

  void merge(const Tally& other) {
    differing += other.differing;
    actual_power += other.actual_power;
    expected_power += other.expected_power;
    cross_power += other.cross_power;
    error_power += other.error_power;
    max_absolute = std::max(max_absolute, other.max_absolute);
    max_relative = std::max(max_relative, other.max_relative);
    for (const auto& entry : other.worst) keep_if_among_worst(entry);
  }
};

}  // namespace

double largest_finite(const Tensor& tensor) {
  double largest = 0;
  std::mutex mutex;
  parallel_for(tensor.size(), kElementCost, [&](int64_t begin, int64_t end) {
    double own = 0;
    for (int64_t i = begin; i < end; ++i) {
      const double magnitude = std::abs(tensor.at(i));
      if (std::isfinite(magnitude)) own = std::max(own, magnitude);
    }
    const std::scoped_lock lock(mutex);
    largest = std::max(largest, own);
  });
  return largest;
}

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
  const double magnitude = golden_scale(expected);
  if (math == Math::tf32) return {2e-3 * magnitude, 2e-3};
  const DefaultTolerance coarser =
      std::ranges::max(traits_of(actual).tolerance, traits_of(expected.dtype()).tolerance, {},
                       &DefaultTolerance::of_element);
  return {std::max(coarser.of_largest * magnitude, coarser.least), coarser.of_element};
}

bool equal_in_order(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (actual.size() != expected.size()) return false;
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (!tolerance.accepts(actual.at(i), expected.at(i))) return false;
  }
  return true;
}

Comparison compare(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                   const Remainders& remainders) {
  Comparison result;
  result.actual_shape = actual.shape();
  result.expected_shape = expected.shape();
  result.tolerance = tolerance;
  result.elements = actual.size();
  if (!result.shapes_match()) return result;
  // Most exact comparisons pass, and need not look at each element.
  if (actual.dtype() == expected.dtype() && remainders.actual.empty() &&
      remainders.expected.empty() &&
      std::memcmp(actual.bytes().data(), expected.bytes().data(), actual.bytes().size()) == 0) {
    return result;
  }

  const auto actual_at = [&](int64_t i) {
    return remainders.actual.empty() ? actual.at(i) : actual.at(i) + remainders.actual.at(i);
  };
  const auto expected_at = [&](int64_t i) {
    return remainders.expected.empty() ? expected.at(i)
                                       : expected.at(i) + remainders.expected.at(i);
  };
  Tally total;
  std::mutex mutex;
  parallel_for(actual.size(), kElementCost, [&](int64_t begin, int64_t end) {
    Tally own;
    for (int64_t i = begin; i < end; ++i) own.add(i, actual_at(i), expected_at(i), tolerance);
    const std::scoped_lock lock(mutex);
    total.merge(own);
  });
  result.differing = total.differing;
  result.max_absolute = total.max_absolute;
  result.max_relative = total.max_relative;
  if (total.error_power > 0) {
    const double norms = std::sqrt(total.actual_power) * std::sqrt(total.expected_power);
    result.sqnr_db = 10 * std::log10(total.expected_power / total.error_power);
    result.cosine = norms > 0 && std::isfinite(total.error_power)
                        ? std::clamp(total.cross_power / norms, -1.0, 1.0)
                        : 0;
  }
  for (const auto& [error, index] : total.worst) {
    result.worst.push_back(
        {coordinates_of(index, actual.shape()), actual_at(index), expected_at(index)});
  }
  return result;
}

}  // namespace convrun

#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "config/batch.h"
#include "core/tensor.h"

namespace convrun {

struct Tolerance {
  double atol = 0;
  double rtol = 0;

  // NaN and infinities must match in place.
  [[nodiscard]] bool accepts(double actual, double expected) const;
};

// Giving one tolerance makes the other 0. With none, integers are exact, and floats get the
// defaults of the coarser of the two types.
Tolerance tolerance_for(const GivenTolerance& given, DType actual, const Tensor& expected,
                        Math math = Math::strict);

struct Difference {
  Shape coordinates;
  double actual = 0;
  double expected = 0;
};

// The other side, where that is a second model's tensor. Such a comparison ranks, and never fails.
struct Pairing {
  std::string layer, tensor;
  bool by_name = false;
  double saturated = 0;  // the share of the actual elements
};

struct Comparison {
  std::string against;  // a golden's path, a model's, or "reference"
  Shape actual_shape, expected_shape;
  Tolerance tolerance;
  int64_t elements = 0;
  int64_t differing = 0;
  double max_absolute = 0;
  double max_relative = 0;
  double sqnr_db = HUGE_VAL;  // the expected values' power over the errors'
  double cosine = 1;
  std::vector<Difference> worst;
  std::vector<std::string> causes;
  std::optional<Pairing> pairing;

  [[nodiscard]] bool shapes_match() const { return actual_shape == expected_shape; }
  [[nodiscard]] bool passed() const { return pairing || (shapes_match() && differing == 0); }
};

// What is added to each side's elements, where that is not empty.
struct Remainders {
  Tensor actual, expected;
};

// Leaves `against` and `causes` empty.
Comparison compare(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                   const Remainders& remainders = {});

// Whether all elements pass, taken in the order of memory whatever the shapes.
bool equal_in_order(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

// Of the magnitudes.
double largest_finite(const Tensor& tensor);

// 0 for equal values, and infinite where only one is finite.
double absolute_error(double actual, double expected);

}  // namespace convrun

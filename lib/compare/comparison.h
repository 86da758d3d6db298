#pragma once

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

struct Comparison {
  std::string against;  // a golden's path, or "reference"
  Shape actual_shape, expected_shape;
  Tolerance tolerance;
  int64_t elements = 0;
  int64_t differing = 0;
  double max_absolute = 0;
  double max_relative = 0;
  std::vector<Difference> worst;
  std::vector<std::string> causes;

  [[nodiscard]] bool shapes_match() const { return actual_shape == expected_shape; }
  [[nodiscard]] bool passed() const { return shapes_match() && differing == 0; }
};

// Leaves `against` and `causes` empty.
Comparison compare(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

// Whether all elements pass, taken in the order of memory whatever the shapes.
bool equal_in_order(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

// Of the magnitudes.
double largest_finite(const Tensor& tensor);

// 0 for equal values, and infinite where only one is finite.
double absolute_error(double actual, double expected);

}  // namespace convrun

#pragma once

// Operators that are a few layers, written once for both formats. Axes are the model's.

#include "models/network_builder.h"

namespace convrun {

class Formulas {
 public:
  explicit Formulas(NetworkBuilder& builder) : builder_(builder) {}

  Operand apply(const Activation& activation, const Operand& x);
  Operand apply(Function function, const Operand& x) { return apply(Activation::of(function), x); }
  Operand apply(Arithmetic arithmetic, const Operand& x, const Operand& y);
  Operand apply(Arithmetic arithmetic, const Operand& x, double number);
  // No layer, if it has that type.
  Operand cast(const Operand& x, DType dtype);
  // Of floats or plain integers.
  Operand compare(Relation relation, const Operand& x, const Operand& y);
  Operand is_true(const Operand& x);
  Operand select(const Operand& condition, const Operand& x, const Operand& y);
  Operand power(const Operand& x, const Operand& exponent);

  // It keeps the axes.
  Operand mean(const Operand& x, const std::vector<int64_t>& axes);
  // To a mean of 0 and a variance of 1.
  Operand normalize(const Operand& x, const std::vector<int64_t>& axes, float epsilon);

 private:
  NetworkBuilder& builder_;
};

Operand scalar_of(DType dtype, double value);

// From `first` up to the operand's rank.
std::vector<int64_t> axes_from(size_t first, const Operand& operand);

// The constant start, start + step and so on, up to `limit`.
Operand counted_range(NetworkBuilder& builder, const Tensor& start, const Tensor& limit,
                      const Tensor& step);

}  // namespace convrun

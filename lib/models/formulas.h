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
  // To the nearest integer, with ties away from zero.
  Operand rounded_away(const Operand& x);
  Operand power(const Operand& x, const Operand& exponent);

  // These take plain integers, and wrap in their type.
  Operand on_integers(Arithmetic arithmetic, const Operand& x, const Operand& y);
  Operand on_integers(const Activation& activation, const Operand& x);
  Operand mean_of_integers(const Operand& x, const std::vector<int64_t>& axes, bool keep_axes);
  // These take floats too. A remainder has the dividend's sign, or else the divisor's.
  Operand floor_quotient(const Operand& x, const Operand& y);
  Operand remainder(const Operand& x, const Operand& y, bool has_divisors_sign);
  // Integers as int32: as they are stored, and less their zero point.
  Operand stored(Operand x);
  Operand steps(const Operand& x);

  Operand total(Total total, const Operand& x, const std::vector<int64_t>& axes,
                bool keep_axes = true);
  // To a mean of 0 and a variance of 1.
  struct Normalized {
    Operand values, mean, factor;
  };
  Normalized normalize(const Operand& x, const std::vector<int64_t>& axes, float epsilon);
  // The square root of the sum of squares, in float32.
  Operand length(const Operand& x, const std::vector<int64_t>& axes, bool keep_axes = true);
  Operand log_softmax(const Operand& x, const std::vector<int64_t>& axes);
  // Where the maximum or the minimum lies: the first such place, or the last.
  Operand place_of(Total extreme, const Operand& x, int64_t axis, bool keep_axis,
                   bool is_last = false);
  // As NumPy's matmul, of floats or plain integers.
  Operand matrix_product(const Operand& x, const Operand& y);

  // Floats quantized to 0..255 over their own range along some axes, with 0 in it. All are floats.
  struct Quantized {
    Operand stored, scale, zero_point;
  };
  Quantized quantize_over_range(const Operand& x, const std::vector<int64_t>& axes);

 private:
  Operand total_of_integers(Total total, const Operand& x, const std::vector<int64_t>& axes,
                            bool keep_axes);
  Operand mean(const Operand& x, const std::vector<int64_t>& axes);

  NetworkBuilder& builder_;
};

Operand scalar_of(DType dtype, double value);

// Its scales and zero points, as floats that broadcast to it.
std::pair<Tensor, Tensor> channel_tensors(const Operand& operand);
// From `first` up to the operand's rank.
std::vector<int64_t> axes_from(size_t first, const Operand& operand);

// The constant start, start + step and so on, up to `limit`.
Operand counted_range(NetworkBuilder& builder, const Tensor& start, const Tensor& limit,
                      const Tensor& step);

}  // namespace convrun

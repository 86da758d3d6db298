// The formulas on plain integers, and on the stored values of quantized tensors.

#include "models/constants.h"
#include "models/formulas.h"
#include "models/slicing.h"
#include "ops/reduce/axes.h"
#include "ops/reduce/total.h"
#include "ops/validation.h"

namespace convrun {

Operand Formulas::on_integers(Arithmetic arithmetic, const Operand& x, const Operand& y) {
  const bool squares = arithmetic == Arithmetic::squared_difference;
  const Operand first = stored(x);
  const Operand result = apply(squares ? Arithmetic::sub : arithmetic, first, stored(y));
  return cast(squares ? apply(Arithmetic::mul, result, result) : result, x.info.dtype);
}

Operand Formulas::on_integers(const Activation& activation, const Operand& x) {
  const Function function = activation.function;
  const bool negates = function == Function::linear && activation.a == -1 && activation.b == 0;
  if (!negates && function != Function::abs && function != Function::sign &&
      function != Function::relu) {
    throw Unsupported("on integers");
  }
  Operand result = stored(x);
  if (function == Function::sign) {
    result = apply(Arithmetic::minimum, apply(Arithmetic::maximum, result, -1), 1);
  } else if (function == Function::relu) {
    result = apply(Arithmetic::maximum, result, 0);
  } else {
    const Operand negated = apply(Arithmetic::mul, result, -1);
    result = negates ? negated : apply(Arithmetic::maximum, result, negated);
  }
  return cast(result, x.info.dtype);
}

Operand Formulas::floor_quotient(const Operand& x, const Operand& y) {
  if (is_float(x.info.dtype)) return apply(Function::floor, apply(Arithmetic::div, x, y));
  const Operand first = stored(x);
  const Operand second = stored(y);
  const Operand multiple = apply(Arithmetic::sub, first, remainder(first, second, true));
  return cast(apply(Arithmetic::div, multiple, second), x.info.dtype);
}

Operand Formulas::remainder(const Operand& x, const Operand& y, bool has_divisors_sign) {
  const bool is_real = is_float(x.info.dtype);
  const Operand first = is_real ? cast(x, DType::float32) : stored(x);
  const Operand second = is_real ? cast(y, DType::float32) : stored(y);
  const auto sign = [&](const Operand& of) {
    return is_real ? apply(Function::sign, of) : on_integers(Activation::of(Function::sign), of);
  };
  Operand quotient = apply(Arithmetic::div, first, second);
  if (is_real) {
    const Operand whole = apply(Function::floor, apply(Function::abs, quotient));
    quotient = apply(Arithmetic::mul, whole, sign(quotient));
  }
  Operand rest = apply(Arithmetic::sub, first, apply(Arithmetic::mul, quotient, second));
  // An infinite divisor would give NaN.
  if (is_real) rest = select(is_true(quotient), rest, first);
  if (!has_divisors_sign) return cast(rest, x.info.dtype);
  const Operand is_opposed = compare(Relation::less, apply(Arithmetic::mul, second, sign(rest)),
                                     scalar_of(rest.info.dtype, 0));
  return cast(select(is_opposed, apply(Arithmetic::add, rest, second), rest), x.info.dtype);
}

Operand Formulas::stored(Operand x) {
  x.info.quantization = {};
  x.is_dequantized = false;
  return cast(x, DType::int32);
}

Operand Formulas::steps(const Operand& x) {
  const int32_t zero_point = x.info.quantization.zero_point;
  return zero_point == 0 ? stored(x) : apply(Arithmetic::sub, stored(x), zero_point);
}

// No kernel reduces int32, so one half of an axis joins the other until one cell is left.
Operand Formulas::total_of_integers(Total total, const Operand& x, const std::vector<int64_t>& axes,
                                    bool keep_axes) {
  Operand result = stored(x);
  for (const int64_t named : axes) {
    const size_t axis = checked_axis(named, x.rank());
    std::vector<Operand> odd_cells;
    while (result.shape()[axis] > 1) {
      const int64_t half = result.shape()[axis] / 2;
      const bool is_odd = result.shape()[axis] % 2 != 0;
      const std::vector<Operand> parts =
          split_along(builder_, result, axis, is_odd ? Shape{half, half, 1} : Shape{half, half});
      if (is_odd) odd_cells.push_back(parts[2]);
      result = apply(arithmetic_of(total), parts[0], parts[1]);
    }
    for (const Operand& cell : odd_cells) result = apply(arithmetic_of(total), result, cell);
  }
  return cast(builder_.reshaped(result, reduced_shape(x.shape(), axes, keep_axes)), x.info.dtype);
}

Operand Formulas::mean_of_integers(const Operand& x, const std::vector<int64_t>& axes,
                                   bool keep_axes) {
  const Operand sum = total(Total::sum, stored(x), axes, keep_axes);
  const int64_t count = x.info.size() / sum.info.size();
  return cast(apply(Arithmetic::div, sum, static_cast<double>(count)), x.info.dtype);
}

}  // namespace convrun

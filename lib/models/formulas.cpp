#include "models/formulas.h"

#include <cmath>

#include "models/constants.h"
#include "ops/map/binary.h"
#include "ops/map/cast.h"
#include "ops/map/condition.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

// What comparisons and selections take in place of this type.
DType widened(DType dtype) { return is_float(dtype) ? dtype : DType::int32; }

}  // namespace

Operand Formulas::apply(const Activation& activation, const Operand& x) {
  return builder_.add(activation_op(activation), {x});
}

Operand Formulas::apply(Arithmetic arithmetic, const Operand& x, const Operand& y) {
  return builder_.broadcast(binary_op({arithmetic, {}}), {x, y});
}

Operand Formulas::apply(Arithmetic arithmetic, const Operand& x, double number) {
  return apply(arithmetic, x, scalar_of(x.info.dtype, number));
}

Operand Formulas::cast(const Operand& x, DType dtype) {
  return x.info.dtype == dtype ? x : builder_.add(cast_op(), {x}, stored_as(dtype));
}

Operand Formulas::compare(Relation relation, const Operand& x, const Operand& y) {
  const DType dtype = widened(x.info.dtype);
  return builder_.broadcast(compare_op(relation), {cast(x, dtype), cast(y, dtype)});
}

Operand Formulas::is_true(const Operand& x) {
  return compare(Relation::not_equal, x, scalar_of(x.info.dtype, 0));
}

Operand Formulas::select(const Operand& condition, const Operand& x, const Operand& y) {
  const DType dtype = widened(x.info.dtype);
  const Operand chosen = builder_.broadcast(
      select_op(), {cast(condition, DType::int32), cast(x, dtype), cast(y, dtype)});
  return cast(chosen, x.info.dtype);
}

Operand Formulas::power(const Operand& x, const Operand& exponent) {
  if (!is_float(x.info.dtype)) throw Unsupported("on computed integers");
  if (exponent.is_constant() && exponent.info.size() == 1 && exponent.rank() <= x.rank()) {
    if (exponent.data.at(0) == 2) return apply(Function::square, x);
    if (exponent.data.at(0) == 0.5) return apply(Function::sqrt, x);
  }
  return apply(Arithmetic::pow, x, cast(exponent, x.info.dtype));
}

Operand scalar_of(DType dtype, double value) {
  return Operand::of(vector_of(dtype, std::array{value}).reshaped({}));
}

std::vector<int64_t> axes_from(size_t first, const Operand& operand) {
  std::vector<int64_t> axes;
  for (size_t axis = first; axis < operand.rank(); ++axis)
    axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

Operand counted_range(NetworkBuilder& builder, const Tensor& start, const Tensor& limit,
                      const Tensor& step) {
  const double count = std::ceil((limit.at(0) - start.at(0)) / step.at(0));
  if (!(count >= 1)) throw Unsupported("that gives an empty tensor");
  const Shape shape{static_cast<int64_t>(std::min<double>(count, kMaxElements))};
  builder.allow_constant(shape, 0);
  Tensor values(start.dtype(), shape);
  for (int64_t i = 0; i < values.size(); ++i) {
    set_saturated(values, i, start.at(0) + static_cast<double>(i) * step.at(0));
  }
  return Operand::of(values);
}

}  // namespace convrun

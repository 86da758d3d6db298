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

Operand Formulas::rounded_away(const Operand& x) {
  const Operand raised = apply(Arithmetic::add, apply(Function::abs, x), 0.5);
  const Operand magnitude = apply(Function::floor, raised);
  return apply(Arithmetic::mul, magnitude, apply(Function::sign, x));
}

Operand Formulas::power(const Operand& x, const Operand& exponent) {
  if (!is_float(x.info.dtype)) {
    const double times = exponent.is_constant() ? exponent.data.at(0) : -1;
    if (exponent.info.size() != 1 || exponent.rank() > x.rank() || times != std::floor(times) ||
        times < 1 || times > 31) {
      throw Unsupported("of computed integers, but to one constant from 1 to 31");
    }
    Operand result = x;
    for (int i = 1; i < static_cast<int>(times); ++i)
      result = on_integers(Arithmetic::mul, result, x);
    return result;
  }
  if (exponent.is_constant() && exponent.info.size() == 1 && exponent.rank() <= x.rank()) {
    if (exponent.data.at(0) == 2) return apply(Function::square, x);
    if (exponent.data.at(0) == 0.5) return apply(Function::sqrt, x);
  }
  return apply(Arithmetic::pow, x, cast(exponent, x.info.dtype));
}

Operand scalar_of(DType dtype, double value) {
  return Operand::of(vector_of(dtype, std::array{value}).reshaped({}));
}

std::pair<Tensor, Tensor> channel_tensors(const Operand& operand) {
  if (operand.channels.empty()) {
    const auto [scale, zero_point] = operand.info.quantization;
    return {scalar_of(DType::float32, scale).data, scalar_of(DType::float32, zero_point).data};
  }
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  for (const Quantization& channel : operand.channels) {
    scales.push_back(channel.scale);
    zero_points.push_back(channel.zero_point);
  }
  return {along_axis(vector_of(DType::float32, scales), operand.channel_axis, operand.rank()),
          along_axis(vector_of(DType::float32, zero_points), operand.channel_axis, operand.rank())};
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

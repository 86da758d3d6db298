// The formulas that have a reduction in them.

#include <cfloat>

#include "models/constants.h"
#include "models/formulas.h"
#include "numerics/binary_rule.h"
#include "ops/map/binary.h"
#include "ops/reduce/axes.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/total.h"
#include "ops/validation.h"

namespace convrun {
namespace {

// As models do on shapes.
Operand total_of_integers(Total total, const Operand& x, const Shape& shape) {
  if (!x.is_constant() || element_count(shape) != 1) throw Unsupported("on computed integers");
  double result = x.data.at(0);
  for (int64_t i = 1; i < x.data.size(); ++i)
    result = apply(arithmetic_of(total), result, x.data.at(i));
  return Operand::of(scalar_of(x.info.dtype, result).data.reshaped(shape));
}

}  // namespace

Operand Formulas::total(Total total, const Operand& x, const std::vector<int64_t>& axes,
                        bool keep_axes) {
  if (!is_float_or_8bit(x.info.dtype) && !x.info.quantization.has_scale()) {
    return total_of_integers(total, x, reduced_shape(x.shape(), axes, keep_axes));
  }
  const std::vector<int64_t> places = x.places_of(axes);
  Operand result = builder_.add(total_op(total, places, keep_axes), {x});
  if (!keep_axes) result.order = order_without(x.order, places);
  return result;
}

Operand Formulas::mean(const Operand& x, const std::vector<int64_t>& axes) {
  return builder_.add(mean_op(x.places_of(axes), true), {x});
}

// Squares would overflow float16.
Formulas::Normalized Formulas::normalize(const Operand& x, const std::vector<int64_t>& axes,
                                         float epsilon) {
  const Operand wide = cast(x, DType::float32);
  const Operand centre = mean(wide, axes);
  const Operand centred = apply(Arithmetic::sub, wide, centre);
  const Operand variance = mean(apply(Function::square, centred), axes);
  const Operand factor = apply(Function::rsqrt, apply(Arithmetic::add, variance, epsilon));
  return {cast(apply(Arithmetic::mul, centred, factor), x.info.dtype), centre, factor};
}

Operand Formulas::length(const Operand& x, const std::vector<int64_t>& axes, bool keep_axes) {
  const Operand squares = apply(Function::square, cast(x, DType::float32));
  return apply(Function::sqrt, total(Total::sum, squares, axes, keep_axes));
}

Operand Formulas::log_softmax(const Operand& x, const std::vector<int64_t>& axes) {
  const Operand wide = cast(x, DType::float32);
  const Operand below = apply(Arithmetic::sub, wide, total(Total::max, wide, axes));
  const Operand sum = total(Total::sum, apply(Function::exp, below), axes);
  return cast(apply(Arithmetic::sub, below, apply(Function::log, sum)), x.info.dtype);
}

// The least of the places that hold the extreme, or the greatest.
Operand Formulas::place_of(Total extreme, const Operand& x, int64_t axis, bool keep_axis,
                           bool is_last) {
  const size_t along = checked_axis(axis, x.rank());
  const auto size = static_cast<double>(x.shape()[along]);
  if (size > 0x1p24) throw Unsupported("along over 2^24 cells");
  if (!is_float_or_8bit(x.info.dtype) && !x.info.quantization.has_scale())
    throw Unsupported("on computed integers");
  const auto number = [](double value) { return scalar_of(DType::float32, value); };
  const Tensor places =
      counted_range(builder_, number(0).data, number(size).data, number(1).data).data;
  const Operand is_extreme = compare(Relation::equal, x, total(extreme, x, {axis}));
  const Operand candidates = select(is_extreme, Operand::of(along_axis(places, along, x.rank())),
                                    number(is_last ? 0 : size - 1));
  return cast(total(is_last ? Total::max : Total::min, candidates, {axis}, keep_axis),
              DType::int32);
}

// Every product is stored before it is summed, so this is for small ones, such as attention's.
Operand Formulas::matrix_product(const Operand& x, const Operand& y) {
  if (x.rank() == 0 || y.rank() == 0) throw damaged("an operand is no matrix");
  if (!is_float(x.info.dtype)) throw Unsupported("on computed integers");
  const int64_t axis = y.rank() == 1 ? -1 : -2;
  if (x.shape().back() != y.shape()[checked_axis(axis, y.rank())]) {
    throw damaged(
        formatted("{} and {} have no product", to_string(x.shape()), to_string(y.shape())));
  }
  const Shape rows = y.rank() == 1 ? x.shape() : unsqueezed(x.shape(), {-1});
  const Shape columns = std::min(x.rank(), y.rank()) == 1 ? y.shape() : unsqueezed(y.shape(), {-3});
  constexpr int64_t kMostProducts = int64_t{1} << 27;
  if (element_count(broadcast_shape(rows, columns)) > kMostProducts) {
    throw Unsupported("of computed tensors, with over 2^27 products");
  }
  const Operand left = cast(builder_.reshaped(x, rows), DType::float32);
  const Operand right = cast(builder_.reshaped(y, columns), DType::float32);
  return cast(total(Total::sum, apply(Arithmetic::mul, left, right), {axis}, false), x.info.dtype);
}

Formulas::Quantized Formulas::quantize_over_range(const Operand& x,
                                                  const std::vector<int64_t>& axes) {
  const Activation relu = Activation::of(Function::relu);
  const Activation to_byte = Activation::of(Function::clip, 0, UINT8_MAX);
  const Operand above = apply(relu, total(Total::max, x, axes));
  const Operand below = apply(relu, apply(Arithmetic::mul, total(Total::min, x, axes), -1));
  const Operand step = apply(Arithmetic::div, apply(Arithmetic::add, above, below), UINT8_MAX);
  // A tensor of zeros has no range.
  const Operand scale = apply(Arithmetic::maximum, step, FLT_MIN);
  const Operand zero_point = apply(Function::round, apply(Arithmetic::div, below, scale));
  const Operand steps = apply(Function::round, apply(Arithmetic::div, x, scale));
  return {apply(to_byte, apply(Arithmetic::add, steps, zero_point)), scale, zero_point};
}

}  // namespace convrun

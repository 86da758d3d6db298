// The formulas that have a reduction in them.

#include "models/constants.h"
#include "models/formulas.h"
#include "models/slicing.h"
#include "ops/copy/tile.h"
#include "ops/map/binary.h"
#include "ops/product/matmul.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/total.h"
#include "ops/validation.h"

namespace convrun {

Operand Formulas::total(Total total, const Operand& x, const std::vector<int64_t>& axes,
                        bool keep_axes) {
  const bool is_extreme = total == Total::max || total == Total::min;
  const bool has_layer = is_8bit(x.info.dtype) || x.info.quantization.has_scale();
  if (!is_float(x.info.dtype) && !(is_extreme && has_layer))
    return total_of_integers(total, x, axes, keep_axes);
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
  const auto number = [](double value) { return scalar_of(DType::float32, value); };
  const Tensor places =
      counted_range(builder_, number(0).data, number(size).data, number(1).data).data;
  const Operand is_extreme = compare(Relation::equal, x, total(extreme, x, {axis}));
  const Operand candidates = select(is_extreme, Operand::of(along_axis(places, along, x.rank())),
                                    number(is_last ? 0 : size - 1));
  return cast(total(is_last ? Total::max : Total::min, candidates, {axis}, keep_axis),
              DType::int32);
}

Operand Formulas::matrix_product(const Operand& x, const Operand& y) {
  if (x.rank() == 0 || y.rank() == 0) throw damaged("an operand is no matrix");
  std::array sides{x, y};
  if (x.rank() == 1) sides[0] = builder_.reshaped(x, {1, -1});
  if (y.rank() == 1) sides[1] = builder_.reshaped(y, {-1, 1});
  const auto batch_of = [](const Operand& side) {
    Shape shape = side.shape();
    shape.resize(shape.size() - 2);
    return shape;
  };
  const Shape batch = broadcast_shape(batch_of(sides[0]), batch_of(sides[1]));
  for (Operand& side : sides) {
    if (!is_float(side.info.dtype)) side = stored(side);
    side = builder_.arranged(side, plain_order(side.rank()));
    const int64_t count = element_count(batch_of(side));
    if (count == 1 || count == element_count(batch)) continue;
    Shape repeats = repeats_to_broadcast(batch_of(side), batch);
    repeats.insert(repeats.end(), {1, 1});
    side = tiled(builder_, side, repeats);
  }
  Operand product = builder_.add(matmul_op(), {sides[0], sides[1]});
  Shape shape = batch;
  if (x.rank() > 1) shape.push_back(x.shape().end()[-2]);
  if (y.rank() > 1) shape.push_back(y.shape().back());
  if (shape != product.shape()) product = builder_.reshaped(product, shape);
  return cast(product, x.info.dtype);
}

Formulas::Quantized Formulas::quantize_over_range(const Operand& x,
                                                  const std::vector<int64_t>& axes) {
  const Activation relu = Activation::of(Function::relu);
  const Activation to_byte = Activation::of(Function::clip, 0, UINT8_MAX);
  const Operand above = apply(relu, total(Total::max, x, axes));
  const Operand below = apply(relu, apply(Arithmetic::mul, total(Total::min, x, axes), -1));
  const Operand step = apply(Arithmetic::div, apply(Arithmetic::add, above, below), UINT8_MAX);
  // A tensor of zeros has no range.
  const Operand scale = select(is_true(step), step, scalar_of(DType::float32, 1));
  const Operand zero_point = apply(Function::round, apply(Arithmetic::div, below, scale));
  const Operand steps = apply(Function::round, apply(Arithmetic::div, x, scale));
  return {apply(to_byte, apply(Arithmetic::add, steps, zero_point)), scale, zero_point};
}

}  // namespace convrun

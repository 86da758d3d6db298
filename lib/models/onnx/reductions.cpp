// ONNX's pools, reductions and softmax.

#include <algorithm>
#include <cfloat>

#include "models/onnx/importer.h"
#include "ops/reduce/axes.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/softmax.h"
#include "ops/validation.h"
#include "ops/window/pool.h"

namespace convrun {
namespace {

Op pool_of(const OnnxNode& node, const Operand& input, Reduction reduction) {
  require_spatial(input);
  const Shape shape = input.shape();
  const Shape kernel = node.type.starts_with("Global") ? Shape(shape.begin() + 2, shape.end())
                                                       : node.attribute("kernel_shape").integers;
  if (kernel.size() + 2 != shape.size()) throw damaged("its kernel does not have the input's rank");
  PoolingRequest pooling;
  pooling.reduction = reduction;
  pooling.kernel = per_axis(kernel, kernel.size(), 1, "kernel");
  set_window(node, kernel.size(), pooling);
  pooling.ceil_mode = node.integer("ceil_mode", 0) != 0;
  pooling.count_pads = reduction == Reduction::average && node.integer("count_include_pad", 0) != 0;
  return pooling_op(pooling, kernel.size());
}

Operand max_pool(OnnxImporter& onnx) {
  Operand input = onnx.movable(0);
  if (!input.is_dequantized || !is_8bit(input.info.dtype)) input = onnx.real(input);
  const Op pool = pool_of(onnx.node(), input, Reduction::max);
  return onnx.builder().moved(pool, onnx.channels_last(input));
}

Operand average_pool(OnnxImporter& onnx) {
  std::vector<Operand> inputs{onnx.input(0)};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing);
  const Op pool = pool_of(onnx.node(), inputs[0], Reduction::average);
  // Many of a pool's results are ties, which show the change of type. So it follows ONNX Runtime's
  // default options, unless the user names a convention.
  NetworkBuilder& builder = onnx.builder();
  const bool is_moved = onnx.node().moves_to_uint8 && inputs[0].info.dtype == DType::int8 &&
                        !builder.is_rounding_given();
  return builder.add_rounded(pool, {onnx.channels_last(inputs[0])}, ending.output,
                             is_moved ? Rounding::onnx_uint8 : builder.rounding());
}

Operand mean(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  std::vector<int64_t> axes = onnx.integers("axes", 1);
  if (axes.empty() && node.integer("noop_with_empty_axes", 0) != 0) return onnx.input(0);
  const Operand given = onnx.input(0);
  if (axes.empty()) axes = axes_from(node.type == "GlobalAveragePool" ? 2 : 0, given);
  const bool keeps = node.integer("keepdims", 1) != 0;
  if (is_plain_integer(given)) return onnx.formulas().mean_of_integers(onnx.real(0), axes, keeps);
  // ONNX Runtime has no 8-bit ReduceMean. Its floats round as an exact sum would but for ties,
  // which depend on its order of summing. A pair has no order.
  const bool is_pair =
      given.info.size() == 2 * element_count(reduced_shape(given.shape(), axes, keeps));
  std::vector<Operand> inputs{is_pair && node.type == "ReduceMean" ? onnx.real(0) : given};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing);
  const Operand& input = inputs[0];
  const std::vector<int64_t> stored = input.places_of(axes);
  Operand output = onnx.builder().add(mean_op(stored, keeps), inputs, ending.output);
  if (!keeps) output.order = order_without(input.order, stored);
  return output;
}

Operand softmax(OnnxImporter& onnx) {
  std::vector<Operand> inputs{onnx.input(0)};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing);
  const Shape shape = inputs[0].shape();
  // Before opset 13, it runs over its axis and all later ones together.
  const bool flattens = onnx.opset() < 13;
  const int64_t axis = onnx.node().integer("axis", flattens ? 1 : -1);
  const size_t place = checked_axis(axis, shape.size());
  const int64_t length = product_of(shape, place, shape.size());
  if (!flattens || length == shape[place]) {
    return onnx.builder().add(softmax_op(inputs[0].place_of(axis), 1), inputs, ending.output);
  }
  const Operand rows = onnx.builder().reshaped(inputs[0], {-1, length});
  return onnx.builder().reshaped(onnx.builder().add(softmax_op(-1, 1), {rows}, ending.output),
                                 shape);
}

// None, where the operator is to leave its input as it is.
std::vector<int64_t> reduced_axes(OnnxImporter& onnx) {
  const std::vector<int64_t> axes = onnx.integers("axes", 1);
  const bool means_all = axes.empty() && onnx.node().integer("noop_with_empty_axes", 0) == 0;
  return means_all ? axes_from(0, onnx.input(0)) : axes;
}

bool keeps_axes(const OnnxImporter& onnx) { return onnx.node().integer("keepdims", 1) != 0; }

Operand real_floats(OnnxImporter& onnx) {
  Operand input = onnx.real(0);
  if (!is_float(input.info.dtype)) throw Unsupported("on integers");
  return input;
}

// Of a function of each element.
template <Total kTotal, Function kFunction = Function::identity>
Operand total(OnnxImporter& onnx) {
  Formulas formulas = onnx.formulas();
  Operand input = onnx.real(0);
  if (kFunction != Function::identity) {
    input = is_float(input.info.dtype) ? formulas.apply(kFunction, input)
            : kFunction == Function::square
                ? formulas.on_integers(Arithmetic::mul, input, input)
                : formulas.on_integers(Activation::of(kFunction), input);
  }
  return formulas.total(kTotal, input, reduced_axes(onnx), keeps_axes(onnx));
}

Operand log_of_sum(OnnxImporter& onnx) {
  return onnx.formulas().apply(Function::log, total<Total::sum>(onnx));
}

// The largest is taken out first, unless it is infinite.
Operand log_of_sum_of_powers(OnnxImporter& onnx) {
  Formulas f = onnx.formulas();
  const Operand input = real_floats(onnx);
  const std::vector<int64_t> axes = reduced_axes(onnx);
  const Operand wide = f.cast(input, DType::float32);
  const Operand largest =
      f.apply(Activation::of(Function::clip, -FLT_MAX, FLT_MAX), f.total(Total::max, wide, axes));
  const Operand sum =
      f.total(Total::sum, f.apply(Function::exp, f.apply(Arithmetic::sub, wide, largest)), axes);
  const Operand result = f.apply(Arithmetic::add, f.apply(Function::log, sum), largest);
  return onnx.builder().reshaped(f.cast(result, input.info.dtype),
                                 reduced_shape(input.shape(), axes, keeps_axes(onnx)));
}

Operand length(OnnxImporter& onnx) {
  const Operand input = real_floats(onnx);
  return onnx.formulas().cast(onnx.formulas().length(input, reduced_axes(onnx), keeps_axes(onnx)),
                              input.info.dtype);
}

template <Total kExtreme>
Operand place_of_extreme(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  return onnx.formulas().place_of(kExtreme, onnx.real(0), node.integer("axis", 0), keeps_axes(onnx),
                                  node.integer("select_last_index", 0) != 0);
}

Operand log_softmax(OnnxImporter& onnx) {
  const Operand input = real_floats(onnx);
  if (onnx.opset() >= 13)
    return onnx.formulas().log_softmax(input, {onnx.node().integer("axis", -1)});
  const size_t first = checked_axis(onnx.node().integer("axis", 1), input.rank());
  return onnx.formulas().log_softmax(input, axes_from(first, input));
}

}  // namespace

OnnxConversions onnx_reductions() {
  constexpr std::string_view kAxes = "axes keepdims noop_with_empty_axes";
  return {
      {"MaxPool", max_pool, "auto_pad dilations kernel_shape pads strides ceil_mode storage_order"},
      {"GlobalMaxPool", max_pool},
      {"AveragePool", average_pool,
       "auto_pad dilations kernel_shape pads strides ceil_mode count_include_pad"},
      {"GlobalAveragePool", mean},
      {"ReduceMean", mean, kAxes},
      {"ReduceSum", total<Total::sum>, kAxes},
      {"ReduceProd", total<Total::product>, kAxes},
      {"ReduceMax", total<Total::max>, kAxes},
      {"ReduceMin", total<Total::min>, kAxes},
      {"ReduceL1", total<Total::sum, Function::abs>, kAxes},
      {"ReduceSumSquare", total<Total::sum, Function::square>, kAxes},
      {"ReduceL2", length, kAxes},
      {"ReduceLogSum", log_of_sum, kAxes},
      {"ReduceLogSumExp", log_of_sum_of_powers, kAxes},
      {"ArgMax", place_of_extreme<Total::max>, "axis keepdims select_last_index"},
      {"ArgMin", place_of_extreme<Total::min>, "axis keepdims select_last_index"},
      {"LogSoftmax", log_softmax, "axis"},
      {"Softmax", softmax, "axis opset"}};
}

}  // namespace convrun

// ONNX's pools, reductions and softmax.

#include <algorithm>

#include "models/onnx/importer.h"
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
  return onnx.builder().add(pool, {onnx.channels_last(inputs[0])}, ending.output);
}

Operand mean(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  std::vector<int64_t> axes = onnx.integers("axes", 1);
  if (axes.empty() && node.integer("noop_with_empty_axes", 0) != 0) return onnx.input(0);
  std::vector<Operand> inputs{onnx.input(0)};
  const Ending ending = onnx.prepare(inputs, Fusing::nothing);
  const Operand& input = inputs[0];
  if (axes.empty()) axes = axes_from(node.type == "GlobalAveragePool" ? 2 : 0, input);
  const std::vector<int64_t> stored = input.places_of(axes);
  const bool keeps_axes = node.integer("keepdims", 1) != 0;
  Operand output = onnx.builder().add(mean_op(stored, keeps_axes), inputs, ending.output);
  if (!keeps_axes) output.order = order_without(input.order, stored);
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

}  // namespace

OnnxConversions onnx_reductions() {
  return {
      {"MaxPool", max_pool, "auto_pad dilations kernel_shape pads strides ceil_mode storage_order"},
      {"GlobalMaxPool", max_pool},
      {"AveragePool", average_pool,
       "auto_pad dilations kernel_shape pads strides ceil_mode count_include_pad"},
      {"GlobalAveragePool", mean},
      {"ReduceMean", mean, "axes keepdims noop_with_empty_axes"},
      {"Softmax", softmax, "axis opset"}};
}

}  // namespace convrun

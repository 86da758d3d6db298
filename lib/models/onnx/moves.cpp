// ONNX's operators that move elements.

#include <algorithm>

#include "core/integers.h"
#include "models/constants.h"
#include "models/gathering.h"
#include "models/onnx/importer.h"
#include "ops/copy/concat.h"
#include "ops/copy/depth_to_space.h"
#include "ops/sample/pad.h"
#include "ops/validation.h"

namespace convrun {
namespace {

Operand concat(OnnxImporter& onnx) {
  std::vector<Operand> inputs = onnx.inputs();
  Ending ending;
  if (!onnx.absorb_quantize(inputs, Fusing::nothing, false, ending)) {
    for (Operand& input : inputs) input = onnx.real(input);
  }
  const auto computed = std::ranges::find(inputs, Origin::layer, &Operand::origin);
  const Order order = (computed == inputs.end() ? inputs.front() : *computed).order;
  for (Operand& input : inputs) {
    if (input.rank() != order.size()) throw damaged("its inputs differ in rank");
    input = onnx.builder().arranged(input, order);
  }
  const int64_t axis = inputs[0].place_of(onnx.node().integer("axis", 1));
  return onnx.builder().add(concat_op(axis), inputs, ending.output);
}

Operand wrapped_around(NetworkBuilder& builder, Operand input, const std::vector<size_t>& axes,
                       const std::vector<int64_t>& amounts) {
  if (std::ranges::any_of(amounts, [](int64_t amount) { return amount < 0; }))
    throw Unsupported("that both wraps and crops");
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = input.shape()[axes[i]];
    const Shape padded{amounts[i] + size + amounts[axes.size() + i]};
    if (padded.front() == size) continue;
    builder.allow_constant(padded, 0);
    Tensor cells(DType::int32, padded);
    for (int64_t cell = 0; cell < cells.size(); ++cell)
      cells.set_integer(cell, floor_mod(cell - amounts[i], size));
    input = gathered(builder, input, axes[i], Operand::of(cells));
  }
  return input;
}

Operand pad(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  const std::string mode = node.text("mode", "constant");
  const double value = onnx.has(2) ? onnx.input(2).real_values().at(0) : node.real("value", 0);
  Operand input = onnx.movable(0);
  if (value != 0 || !input.is_dequantized) input = onnx.real(input);
  const std::vector<int64_t> amounts = onnx.integers(node.has("paddings") ? "paddings" : "pads", 1);
  const std::vector<size_t> axes = listed_axes(onnx.integers("axes", 3), input.rank());
  if (amounts.size() != 2 * axes.size()) throw damaged("its pads are not two for each axis");
  if (mode == "wrap") return wrapped_around(onnx.builder(), input, axes, amounts);
  PadRequest request{{}, checked_name(kBorderNames, mode, "mode"), value};
  request.pads.resize(input.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    request.pads[inverse_of(input.order)[axes[i]]] = {amounts[i], amounts[axes.size() + i]};
  }
  return onnx.builder().moved(pad_op(request), input);
}

Operand reshape(OnnxImporter& onnx) {
  const Operand input = onnx.movable(0);
  Shape shape = onnx.integers("shape", 1);
  if (onnx.node().integer("allowzero", 0) != 0 && std::ranges::count(shape, 0) > 0) {
    throw Unsupported("that gives an empty tensor");
  }
  for (size_t axis = 0; axis < std::min(shape.size(), input.rank()); ++axis) {
    if (shape[axis] == 0) shape[axis] = input.shape()[axis];
  }
  return onnx.builder().reshaped(input, shape);
}

Operand flatten(OnnxImporter& onnx) {
  const Operand input = onnx.movable(0);
  const int64_t axis = onnx.node().integer("axis", 1);
  const size_t end = checked_axis(axis, input.rank() + (axis < 0 ? 0 : 1));
  return onnx.builder().reshaped(input, {product_of(input.shape(), 0, end), -1});
}

Operand squeeze(OnnxImporter& onnx) {
  const Operand input = onnx.movable(0);
  const auto change = onnx.node().type == "Squeeze" ? squeezed : unsqueezed;
  return onnx.builder().reshaped(input, change(input.shape(), onnx.integers("axes", 1)));
}

Operand transpose(OnnxImporter& onnx) {
  const Operand input = onnx.input(0);
  Order axes = listed_axes(onnx.node().attribute("perm").integers, input.rank());
  if (!onnx.node().has("perm")) std::ranges::reverse(axes);
  return input.permuted(axes);
}

template <Op (*kMove)(int64_t, BlockOrder)>
Operand block_move(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  const BlockOrder order =
      checked_name(kBlockOrderNames, lowercase(node.text("mode", "DCR")), "mode");
  return onnx.builder().moved(kMove(node.integer("blocksize", 0), order),
                              onnx.channels_last(onnx.movable(0)));
}

}  // namespace

void require_spatial(const Operand& input) {
  if (input.rank() < 3 || input.rank() > 5) throw Unsupported("on a tensor of this rank");
}

std::vector<size_t> listed_axes(const std::vector<int64_t>& axes, size_t rank) {
  if (axes.empty()) return plain_order(rank);
  std::vector<size_t> places;
  places.reserve(axes.size());
  for (const int64_t axis : axes) places.push_back(checked_axis(axis, rank));
  return places;
}

OnnxConversions onnx_moves() {
  return {{"Concat", concat, "axis"},
          {"Pad", pad, "mode pads paddings value"},
          {"Reshape", reshape, "shape allowzero"},
          {"Flatten", flatten, "axis"},
          {"Squeeze", squeeze, "axes"},
          {"Unsqueeze", squeeze, "axes"},
          {"Transpose", transpose, "perm"},
          {"DepthToSpace", block_move<depth_to_space_op>, "blocksize mode"},
          {"SpaceToDepth", block_move<space_to_depth_op>, "blocksize mode"}};
}

}  // namespace convrun

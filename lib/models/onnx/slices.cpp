// ONNX's operators that take some of a tensor's cells, or repeat them.

#include <algorithm>

#include "core/integers.h"
#include "models/gathering.h"
#include "models/onnx/importer.h"
#include "models/slicing.h"
#include "ops/copy/tile.h"
#include "ops/validation.h"

namespace convrun {
namespace {

// A part of a dequantized constant is a float one.
Operand source(OnnxImporter& onnx) {
  return onnx.input(0).is_constant() ? onnx.real(onnx.input(0)) : onnx.movable(0);
}

Operand slice(OnnxImporter& onnx) {
  const Operand input = source(onnx);
  const Shape shape = input.shape();
  const std::vector<int64_t> starts = onnx.integers("starts", 1);
  const std::vector<int64_t> ends = onnx.integers("ends", 2);
  const std::vector<int64_t> axes = onnx.integers("axes", 3);
  const std::vector<int64_t> steps = onnx.integers("steps", 4);
  if (ends.size() != starts.size()) throw damaged("its starts and ends differ in number");
  std::vector<Cells> cells = all_cells(shape);
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t axis =
        checked_axis(i < axes.size() ? axes[i] : static_cast<int64_t>(i), shape.size());
    const int64_t step = i < steps.size() ? steps[i] : 1;
    if (step == 0) throw damaged("a slice has the step 0");
    // Unlike Python, ONNX takes the first cell for any start before it.
    cells[axis] = Cells::of(shape[axis], std::max(starts[i], -shape[axis]), ends[i], step);
    if (cells[axis].count == 0) return no_elements();
  }
  return sliced(onnx.builder(), input, cells);
}

Operand split_outputs(OnnxImporter& onnx) {
  const Operand input = source(onnx);
  const size_t axis = checked_axis(onnx.node().integer("axis", 0), input.rank());
  const int64_t count = std::ssize(onnx.node().outputs);
  Shape sizes = onnx.integers("split", 1);
  if (sizes.empty()) {
    const int64_t size = input.shape()[axis];
    sizes.assign(count, ceil_div(size, count));
    sizes.back() = size - (count - 1) * sizes.front();
  }
  if (std::ssize(sizes) != count || onnx.node().integer("num_outputs", count) != count) {
    throw damaged("its parts are not as many as its outputs");
  }
  return onnx.give(split_along(onnx.builder(), input, axis, sizes));
}

Operand gather(OnnxImporter& onnx) {
  const Operand input = source(onnx);
  const size_t axis = checked_axis(onnx.node().integer("axis", 0), input.rank());
  return gathered(onnx.builder(), input, axis, onnx.input(1));
}

Operand gather_places(OnnxImporter& onnx) {
  return gathered_places(onnx.builder(), source(onnx), onnx.input(1),
                         onnx.node().integer("batch_dims", 0));
}

Operand gather_elements(OnnxImporter& onnx) {
  const Operand input = source(onnx);
  const size_t axis = checked_axis(onnx.node().integer("axis", 0), input.rank());
  return gathered_elements(onnx.builder(), input, axis, onnx.input(1));
}

Operand scatter_places(OnnxImporter& onnx) {
  if (onnx.node().text("reduction", "none") != "none") throw Unsupported("with a reduction");
  const Operand input = onnx.real(0);
  return scattered_places(onnx.builder(), input, onnx.input(1), onnx.real(2));
}

Operand tile(OnnxImporter& onnx) {
  if (onnx.opset() < 6) throw Unsupported("of an opset before 6");
  return tiled(onnx.builder(), source(onnx), onnx.integers("", 1));
}

Operand expand(OnnxImporter& onnx) {
  const Operand input = source(onnx);
  return tiled(onnx.builder(), input, repeats_to_broadcast(input.shape(), onnx.integers("", 1)));
}

}  // namespace

OnnxConversions onnx_slices() {
  return {{"Slice", slice, "starts ends axes"},
          {"Split", split_outputs, "axis split num_outputs"},
          {"Gather", gather, "axis"},
          {"GatherND", gather_places, "batch_dims"},
          {"GatherElements", gather_elements, "axis"},
          {"ScatterND", scatter_places, "reduction"},
          {"Tile", tile},
          {"Expand", expand}};
}

}  // namespace convrun

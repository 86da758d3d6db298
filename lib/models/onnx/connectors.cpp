// ONNX's pooling, softmax, resizing and the operators that move elements.

#include <algorithm>

#include "models/constants.h"
#include "models/onnx/importer.h"
#include "ops/validation.h"

namespace convrun {
namespace {

using Fusing = OnnxImporter::Fusing;

// A layer that gives the same whether it comes before or after dequantizing.
Operand add_moving(OnnxImporter& onnx, const std::string& op, const Operand& input,
                   const Draft& draft) {
  Operand output = onnx.builder().add(op, {input}, draft);
  output.is_dequantized = input.is_dequantized;
  return output;
}

void require_spatial(const Operand& input) {
  if (input.rank() < 3 || input.rank() > 5) throw Unsupported("on a tensor of this rank");
}

Draft pool_keys(const OnnxNode& node, const Operand& input, Draft draft) {
  require_spatial(input);
  const Shape shape = input.shape();
  draft.keys["kernel"] = node.type.starts_with("Global") ? Shape(shape.begin() + 2, shape.end())
                                                         : node.attribute("kernel_shape").integers;
  if (draft.keys["kernel"].size() + 2 != shape.size()) {
    throw damaged("its kernel does not have the input's rank");
  }
  set_window(node, draft);
  if (node.integer("ceil_mode", 0) != 0) draft.keys["ceil_mode"] = true;
  if (node.integer("count_include_pad", 0) != 0) draft.keys["count_pads"] = true;
  return draft;
}

Operand max_pool(OnnxImporter& onnx) {
  Operand input = onnx.movable(0);
  if (!input.is_dequantized || !is_8bit(input.info.dtype)) input = onnx.real(input);
  const Draft draft = pool_keys(onnx.node(), input, {});
  return add_moving(onnx, "max_pool", onnx.channels_last(input), draft);
}

Operand average_pool(OnnxImporter& onnx) {
  std::vector<Operand> inputs{onnx.input(0)};
  const Draft ending = onnx.prepare(inputs, Fusing::nothing);
  const Draft draft = pool_keys(onnx.node(), inputs[0], ending);
  return onnx.builder().add("average_pool", {onnx.channels_last(inputs[0])}, draft);
}

Operand mean(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  std::vector<int64_t> axes = onnx.integers("axes", 1);
  if (axes.empty() && node.integer("noop_with_empty_axes", 0) != 0) return onnx.input(0);
  std::vector<Operand> inputs{onnx.input(0)};
  Draft draft = onnx.prepare(inputs, Fusing::nothing);
  const Operand& input = inputs[0];
  if (axes.empty()) {
    const int64_t first = node.type == "GlobalAveragePool" ? 2 : 0;
    for (int64_t axis = first; axis < std::ssize(input.order); ++axis) axes.push_back(axis);
  }
  std::vector<size_t> stored;
  stored.reserve(axes.size());
  for (const int64_t axis : axes) stored.push_back(input.stored_axis(axis));
  const bool keeps_axes = node.integer("keepdims", 1) != 0;
  draft.keys.update({{"axes", stored}, {"keep_axes", keeps_axes}});
  Operand output = onnx.builder().add("mean", inputs, draft);
  if (keeps_axes) return output;
  // The axes that are left keep their order.
  Order left;
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    if (std::ranges::count(stored, axis) == 0) left.push_back(input.order[axis]);
  }
  for (size_t i = 0; i < left.size(); ++i) {
    output.order[i] = std::ranges::count_if(left, [&](size_t axis) { return axis < left[i]; });
  }
  return output;
}

Operand softmax(OnnxImporter& onnx) {
  std::vector<Operand> inputs{onnx.input(0)};
  Draft draft = onnx.prepare(inputs, Fusing::nothing);
  const Shape shape = inputs[0].shape();
  // Before opset 13, it runs over its axis and all later ones together.
  const bool flattens = onnx.opset() < 13;
  const int64_t axis = onnx.node().integer("axis", flattens ? 1 : -1);
  const size_t place = checked_axis(axis, shape.size());
  const int64_t length = product_of(shape, place, shape.size());
  if (!flattens || length == shape[place]) {
    draft.keys["axis"] = inputs[0].stored_axis(axis);
    return onnx.builder().add("softmax", inputs, draft);
  }
  const Operand rows = onnx.builder().reshaped(inputs[0], {-1, length});
  return onnx.builder().reshaped(onnx.builder().add("softmax", {rows}, draft), shape);
}

Operand concat(OnnxImporter& onnx) {
  std::vector<Operand> inputs = onnx.inputs();
  Draft draft;
  if (!onnx.absorb_quantize(inputs, Fusing::nothing, false, draft)) {
    for (Operand& input : inputs) input = onnx.real(input);
  }
  const auto computed = std::ranges::find(inputs, Origin::layer, &Operand::origin);
  const Order order = (computed == inputs.end() ? inputs.front() : *computed).order;
  for (Operand& input : inputs) {
    if (input.rank() != order.size()) throw damaged("its inputs differ in rank");
    input = onnx.builder().arranged(input, order);
  }
  draft.keys["axis"] = inputs[0].stored_axis(onnx.node().integer("axis", 1));
  return onnx.builder().add("concat", inputs, draft);
}

// The places in a list of per-axis parameters: `axes`, or else all of them.
std::vector<size_t> listed_axes(const std::vector<int64_t>& axes, size_t rank) {
  if (axes.empty()) return plain_order(rank);
  std::vector<size_t> places;
  places.reserve(axes.size());
  for (const int64_t axis : axes) places.push_back(checked_axis(axis, rank));
  return places;
}

Operand pad(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  const std::string mode = node.text("mode", "constant");
  if (mode == "wrap") throw Unsupported("with wrapping");
  const double value = onnx.has(2) ? onnx.input(2).real_values().at(0) : node.real("value", 0);
  Operand input = onnx.movable(0);
  if (value != 0 || !input.is_dequantized) input = onnx.real(input);
  const std::vector<int64_t> amounts = onnx.integers(node.has("paddings") ? "paddings" : "pads", 1);
  const std::vector<size_t> axes = listed_axes(onnx.integers("axes", 3), input.rank());
  if (amounts.size() != 2 * axes.size()) throw damaged("its pads are not two for each axis");
  std::vector<Shape> pads(input.rank(), {0, 0});
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[input.stored_axis(static_cast<int64_t>(axes[i]))] = {amounts[i], amounts[axes.size() + i]};
  }
  return add_moving(onnx, "pad", input,
                    {{{"pads", pads}, {"mode", mode}, {"value", json_number(value)}}, {}});
}

Operand reshape(OnnxImporter& onnx) {
  const Operand input = onnx.movable(0);
  Shape shape = onnx.integers("shape", 1);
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

Operand depth_to_space(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  const Json keys{{"block_size", node.integer("blocksize", 0)},
                  {"mode", lowercase(node.text("mode", "DCR"))}};
  return add_moving(onnx, "depth_to_space", onnx.channels_last(onnx.movable(0)), {keys, {}});
}

// What a Resize or an Upsample asks of each axis of its input.
struct ResizeGoal {
  bool has_sizes = false;
  std::vector<double> amounts;  // sizes or scales
  std::vector<double> starts, ends;
  std::vector<bool> changes;
};

std::vector<double> numbers(const Tensor& tensor) {
  std::vector<double> list(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) list[i] = tensor.at(i);
  return list;
}

ResizeGoal resize_goal(OnnxImporter& onnx, bool is_old, const Shape& shape) {
  const OnnxNode& node = onnx.node();
  ResizeGoal goal;
  goal.has_sizes = onnx.has(3);
  const std::vector<float>& stated = node.attribute("scales").reals;
  const size_t place = is_old ? 1 : goal.has_sizes ? 3 : 2;
  const std::vector<double> amounts = stated.empty()
                                          ? numbers(onnx.input(place).values())
                                          : std::vector<double>(stated.begin(), stated.end());
  const bool crops = node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  const std::vector<double> crop = crops ? numbers(onnx.input(1).values()) : std::vector<double>();
  const std::vector<size_t> axes = listed_axes(node.attribute("axes").integers, shape.size());
  if (amounts.size() != axes.size() || (crops && crop.size() != 2 * axes.size())) {
    throw damaged("its sizes, scales or crop do not fit its input");
  }
  goal.amounts.assign(shape.size(), 1);
  if (goal.has_sizes) goal.amounts.assign(shape.begin(), shape.end());
  goal.starts.assign(shape.size(), 0);
  goal.ends.assign(shape.size(), 1);
  goal.changes.assign(shape.size(), false);
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = axes[i];
    goal.changes[axis] = std::exchange(goal.amounts[axis], amounts[i]) != amounts[i];
    if (!crops) continue;
    goal.starts[axis] = crop[i];
    goal.ends[axis] = crop[axes.size() + i];
    if (goal.starts[axis] != 0 || goal.ends[axis] != 1) goal.changes[axis] = true;
  }
  return goal;
}

Operand resize(OnnxImporter& onnx) {
  const OnnxNode& node = onnx.node();
  if (node.integer("antialias", 0) != 0) throw Unsupported("with antialiasing");
  if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
    throw Unsupported("that keeps the aspect ratio");
  }
  const bool is_old = node.type == "Upsample" || onnx.opset() < 11;
  const std::string mode = node.text("mode", "nearest");
  const std::string coordinates =
      is_old ? "asymmetric" : node.text("coordinate_transformation_mode", "half_pixel");
  const bool crops = coordinates == "tf_crop_and_resize";
  Operand input = onnx.movable(0);
  if (mode != "nearest" || crops) input = onnx.real(input);
  require_spatial(input);
  const ResizeGoal goal = resize_goal(onnx, is_old, input.shape());
  // A model that came from TensorFlow may have its channels last already.
  const Order order =
      goal.changes[1] ? plain_order(input.rank()) : channels_last_order(input.rank());
  if (goal.changes[order.front()] || goal.changes[order.back()]) {
    throw Unsupported("of the batch or the channels");
  }

  const auto spatial = [&](const std::vector<double>& values) {
    std::vector<double> part;
    for (size_t i = 1; i + 1 < order.size(); ++i) part.push_back(values[order[i]]);
    return part;
  };
  Json keys{{"mode", mode}, {"coordinates", coordinates}};
  keys[goal.has_sizes ? "size" : "scales"] = spatial(goal.amounts);
  if (mode == "nearest") {
    const char* old_rule = std::ranges::min(goal.amounts) < 1 ? "ceil" : "floor";
    keys["nearest"] = is_old ? old_rule : node.text("nearest_mode", "round_prefer_floor");
  } else if (mode == "cubic") {
    keys["cubic_a"] = node.real("cubic_coeff_a", -0.75F);
    keys["exclude_outside"] = node.integer("exclude_outside", 0) != 0;
  }
  if (crops) {
    keys["crop"] = spatial(goal.starts);
    for (const double end : spatial(goal.ends)) keys["crop"].push_back(end);
    keys["value"] = json_number(node.real("extrapolation_value", 0));
  }
  return add_moving(onnx, "resize", onnx.builder().arranged(input, order), {keys, {}});
}

}  // namespace

std::optional<Operand> convert_connector(OnnxImporter& onnx) {
  static const OnnxConversions conversions{{"MaxPool", max_pool},
                                           {"GlobalMaxPool", max_pool},
                                           {"AveragePool", average_pool},
                                           {"GlobalAveragePool", mean},
                                           {"ReduceMean", mean},
                                           {"Softmax", softmax},
                                           {"Concat", concat},
                                           {"Pad", pad},
                                           {"Reshape", reshape},
                                           {"Flatten", flatten},
                                           {"Squeeze", squeeze},
                                           {"Unsqueeze", squeeze},
                                           {"Transpose", transpose},
                                           {"DepthToSpace", depth_to_space},
                                           {"Resize", resize},
                                           {"Upsample", resize}};
  return convert_with(conversions, onnx);
}

}  // namespace convrun

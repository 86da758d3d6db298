// ONNX's Resize and Upsample.

#include <algorithm>

#include "models/onnx/importer.h"
#include "numerics/conventions.h"
#include "ops/sample/resize.h"
#include "ops/validation.h"

namespace convrun {
namespace {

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
  ResizeRequest request;
  Resize& rule = request.rule;
  rule.interpolation = checked_name(kInterpolationNames, mode, "mode");
  rule.coordinates = checked_name(kCoordinateNames, coordinates, "coordinates");
  if (goal.has_sizes) {
    for (const double size : spatial(goal.amounts)) {
      request.sizes.push_back(round_to_integer(size, false));
    }
  } else {
    request.scales = spatial(goal.amounts);
  }
  if (mode == "nearest") {
    const char* old_rule = std::ranges::min(goal.amounts) < 1 ? "ceil_if_shrinking" : "floor";
    rule.nearest = checked_name(kNearestNames,
                                is_old ? old_rule : node.text("nearest_mode", "round_prefer_floor"),
                                "nearest");
  } else if (mode == "cubic") {
    rule.cubic_a = node.real("cubic_coeff_a", -0.75F);
    rule.exclude_outside = node.integer("exclude_outside", 0) != 0;
  }
  if (crops) {
    request.crop = spatial(goal.starts);
    for (const double end : spatial(goal.ends)) request.crop.push_back(end);
    request.value = node.real("extrapolation_value", 0);
  }
  return onnx.builder().moved(resize_op(request), onnx.builder().arranged(input, order));
}

}  // namespace

OnnxConversions onnx_resizes() {
  return {{"Resize", resize,
           "mode coordinate_transformation_mode nearest_mode cubic_coeff_a exclude_outside "
           "extrapolation_value antialias axes keep_aspect_ratio_policy"},
          {"Upsample", resize, "mode scales"}};
}

}  // namespace convrun

// Binary arithmetic, and softmax.

#include <algorithm>

#include "ops/connector_checks.h"

namespace convrun {

Shape broadcast_shape(Shape first, Shape second) {
  const std::string shapes = to_string(first) + " and " + to_string(second);
  first = with_rank(first, second.size());
  second = with_rank(second, first.size());
  for (size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] != second[axis] && first[axis] != 1 && second[axis] != 1) {
      throw Error(formatted("the shapes {} do not broadcast", shapes),
                  "Counted from the end, sizes must be equal or 1.")
          .at("inputs");
    }
    first[axis] = std::max(first[axis], second[axis]);
  }
  return first;
}

Layer make_binary(const Request& request, const TensorInfo& second, Binary binary) {
  require_clamp(binary.clamp);
  if (is_8bit(request.input.dtype)) require_scale(request.input.quantization, "inputs[0].scale");
  Layer layer = start_computing(request);
  check_partner(request.input, second, 1);
  layer.inputs.push_back(second);
  layer.output.shape = broadcast_shape(request.input.shape, second.shape);
  return map_layer(finish_connector(layer, Map(), request), std::move(binary));
}

Layer make_softmax(const Request& request, int64_t axis, float beta) {
  if (!(beta > 0)) throw Error("is not positive", "Use 1 for a plain softmax.").at("beta");
  Layer layer = start_computing(request);
  if (is_8bit(layer.output.dtype) && !request.output_scale) {
    const auto lowest = static_cast<int32_t>(range_of(layer.output.dtype).low);
    layer.output.quantization = {1.0F / 256, request.output_zero_point.value_or(lowest)};
  }
  const size_t place = checked_axis(axis, request.input.shape.size());
  check_extent(request.input.shape[place], "axis");
  return finish_connector(layer, Softmax{place, beta}, request);
}

}  // namespace convrun

#include "ops/map/binary.h"

#include <algorithm>

#include "ops/validation.h"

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
  return map_layer(finish_layer(layer, Map(), request), std::move(binary));
}

}  // namespace convrun

#include "ops/sample/pad.h"

#include "ops/validation.h"

namespace convrun {

Layer make_pad(const Request& request, const Shape& before, const Shape& after, Border border,
               double value) {
  Layer layer = start_keeping(request);
  Shape& shape = layer.output.shape;
  if (before.size() != shape.size()) {
    throw Error(formatted("has {} for a tensor of rank {}", counted(std::ssize(before), "pair"),
                          shape.size()),
                "Give [before, after] for every axis.")
        .at("pads");
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += before[axis] + after[axis];
    if (shape[axis] < 1) check_extent(shape[axis], "pads");
  }
  return finish_layer(layer, Sample{Pad{before, border, stored_value(request, value, "value")}},
                      request);
}

}  // namespace convrun

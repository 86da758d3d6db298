#pragma once

#include "ops/op.h"

namespace convrun {

// The first `spatial_rank` axes give an output size or a scale.
Layer make_resize(const Request& request, Resize resize, double fill);

// Its lists are over the spatial axes.
struct ResizeRequest {
  Resize rule;  // but for its volume and its fill
  Shape sizes;
  std::vector<double> scales;  // in place of the sizes
  std::vector<double> crop;    // all starts, and then all ends
  double value = 0;
};

Layer read_resize(LayerReader& reader);
Op resize_op(const ResizeRequest& resize);

}  // namespace convrun

#pragma once

#include "ops/op.h"

namespace convrun {

struct PoolingRequest {
  Reduction reduction = Reduction::max;
  PerAxis kernel{1, 1, 1};
  PerAxis strides{1, 1, 1};
  PerAxis dilations{1, 1, 1};
  Padding padding;
  bool ceil_mode = false;
  bool count_pads = false;
  Activation clamp;
};

Layer make_pooling(const Request& request, const PoolingRequest& pooling);

Layer read_pooling(LayerReader& reader, Reduction reduction);
Op pooling_op(const PoolingRequest& pooling, size_t spatial_rank);

}  // namespace convrun

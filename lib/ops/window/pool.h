#pragma once

#include <array>

#include "ops/requests.h"

namespace convrun {

// Lists use their first `spatial_rank` places.
struct PoolingRequest {
  Reduction reduction = Reduction::max;
  std::array<int64_t, 3> kernel{1, 1, 1};
  std::array<int64_t, 3> strides{1, 1, 1};
  std::array<int64_t, 3> dilations{1, 1, 1};
  Padding padding;
  bool ceil_mode = false;
  bool count_pads = false;
  Activation clamp;
};

Layer make_pooling(const Request& request, const PoolingRequest& pooling);

}  // namespace convrun

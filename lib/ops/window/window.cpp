#include "ops/window/window.h"

#include <algorithm>

#include "core/integers.h"

namespace convrun {

int64_t PoolAxis::taps_on(IntegerRange cells, int64_t position) const {
  const int64_t start = position * stride - pad;
  const int64_t first = std::max<int64_t>(-floor_div(start - cells.low, dilation), 0);
  const int64_t last = std::min(floor_div(cells.high - start, dilation), kernel - 1);
  return std::max<int64_t>(last - first + 1, 0);
}

}  // namespace convrun

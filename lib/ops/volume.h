#pragma once

#include <array>
#include <cstdint>

namespace convrun {

// A tensor seen as [outer][depth][height][width][inner], which covers both layouts.
template <typename SpatialAxis>
struct Volume {
  int64_t outer = 1;
  std::array<SpatialAxis, 3> axes;
  int64_t inner = 1;
};

}  // namespace convrun

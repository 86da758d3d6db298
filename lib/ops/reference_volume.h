#pragma once

#include "core/tensor.h"
#include "ops/volume.h"

namespace convrun::reference {

// An output's coordinates in its volume.
template <typename SpatialAxis>
Shape place_in(const Volume<SpatialAxis>& volume, int64_t index) {
  const auto& [z, y, x] = volume.axes;
  return coordinates_of(index, {volume.outer, z.output, y.output, x.output, volume.inner});
}

// The input at a cell of that output's image and channel.
template <typename SpatialAxis>
double read(const Tensor& input, const Volume<SpatialAxis>& volume, const Shape& place,
            const std::array<int64_t, 3>& cell) {
  int64_t index = place[0];
  for (size_t axis = 0; axis < 3; ++axis) index = index * volume.axes[axis].input + cell[axis];
  return input.at(index * volume.inner + place[4]);
}

}  // namespace convrun::reference

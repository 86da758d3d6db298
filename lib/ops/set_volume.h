#pragma once

#include "ops/validation.h"
#include "ops/volume.h"

namespace convrun {

// Fills a volume and the output's shape from axis_at(spatial axis, its input size).
template <typename SpatialAxis, typename AxisAt>
void set_volume(const Request& request, Volume<SpatialAxis>& volume, Layer& layer,
                const AxisAt& axis_at) {
  const Shape& shape = request.input.shape;
  const size_t first = first_spatial_axis(request);
  std::array<SpatialAxis, 3> axes{};
  for (size_t i = 0; i < request.spatial_rank; ++i) {
    check_extent(shape[first + i], "input");
    SpatialAxis& axis = axes[3 - request.spatial_rank + i];
    axis = axis_at(i, shape[first + i]);
    layer.output.shape[first + i] = axis.output;
  }
  volume = {product_of(shape, 0, first), axes,
            product_of(shape, first + request.spatial_rank, shape.size())};
}

}  // namespace convrun

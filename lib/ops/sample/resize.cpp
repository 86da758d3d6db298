#include "ops/sample/resize.h"

#include <algorithm>
#include <cmath>

#include "ops/set_volume.h"

namespace convrun {

Layer make_resize(const Request& request, Resize resize, double fill) {
  require_dtype(request.input.dtype, {DType::float32, DType::float16, DType::uint8, DType::int8},
                "input.dtype");
  Layer layer = start_keeping(request);
  const std::array<ResizeAxis, 3> given = resize.axes;
  set_volume<ResizeAxis>(request, resize, layer, [&](size_t i, int64_t input) {
    ResizeAxis axis = given[i];
    axis.input = input;
    if (axis.scale != 0) {
      const float cells = std::floor(static_cast<float>(input) * axis.scale);
      axis.output = static_cast<int64_t>(std::clamp(cells, 0.0F, 0x1p31F));
    }
    check_extent(axis.output, axis.scale != 0 ? "scales" : "size");
    return axis;
  });
  resize.fill = stored_value(request, fill, "value");
  return finish_layer(layer, Sample{resize}, request);
}

}  // namespace convrun

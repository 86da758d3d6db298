#include "ops/window/pool.h"

#include <algorithm>

#include "core/integers.h"
#include "ops/set_volume.h"

namespace convrun {
namespace {

PoolAxis make_pool_axis(const PoolingRequest& given, size_t i, int64_t input) {
  PoolAxis axis{{input, 0, given.kernel[i], given.strides[i], given.dilations[i], 0}, {}};
  const int64_t window = span_of(axis);
  int64_t pads = given.padding.before[i] + given.padding.after[i];
  axis.pad = given.padding.before[i];
  if (given.padding.mode != PadMode::given) {
    pads = std::max<int64_t>((ceil_div(input, axis.stride) - 1) * axis.stride + window - input, 0);
    axis.pad = pad_before(pads, given.padding.mode);
  }
  check_extent(std::max(window, input + pads), "kernel");
  const int64_t room = input + pads - window;
  axis.output = floor_div(room, axis.stride) + 1;
  // A last, partial window counts unless it would start in the padding.
  if (given.ceil_mode && room % axis.stride != 0 && axis.output * axis.stride < input + axis.pad) {
    ++axis.output;
  }
  if (axis.output < 1) {
    throw Error(formatted("a window of {} does not fit a padded input of {}", window, input + pads),
                "Add pads, or use a larger input.")
        .at("kernel");
  }
  // Only taps that can straddle the input leave a window between the two ends empty.
  const int64_t step = axis.dilation > input ? 1 : std::max<int64_t>(axis.output - 1, 1);
  for (int64_t position = 0; position < axis.output; position += step) {
    if (axis.taps_on({0, input - 1}, position) > 0) continue;
    throw Error("a window lies wholly in the padding", "Use smaller pads.").at("pads");
  }
  axis.counted = given.count_pads ? IntegerRange{-axis.pad, input + pads - axis.pad - 1}
                                  : IntegerRange{0, input - 1};
  return axis;
}

}  // namespace

Layer make_pooling(const Request& request, const PoolingRequest& pooling) {
  require_clamp(pooling.clamp);
  Layer layer = start_computing(request);
  if (pooling.reduction == Reduction::max) layer = start_keeping(request);
  double taps = 1;
  for (size_t i = 0; i < request.spatial_rank; ++i) taps *= static_cast<double>(pooling.kernel[i]);
  if (taps > kMaxElements)
    throw Error("has more than 2^36 cells", "Use a smaller one.").at("kernel");
  Window operation{{}, pooling.reduction, pooling.clamp};
  set_volume<PoolAxis>(request, operation, layer,
                       [&](size_t i, int64_t input) { return make_pool_axis(pooling, i, input); });
  return finish_layer(layer, operation, request);
}

}  // namespace convrun

// Pooling, means and resizing: each output comes from a window of the input.

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "ops/connector_checks.h"

namespace convrun {
namespace {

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

int64_t PoolAxis::taps_on(IntegerRange cells, int64_t position) const {
  const int64_t start = position * stride - pad;
  const int64_t first = std::max<int64_t>(-floor_div(start - cells.low, dilation), 0);
  const int64_t last = std::min(floor_div(cells.high - start, dilation), kernel - 1);
  return std::max<int64_t>(last - first + 1, 0);
}

Layer make_pooling(const Request& request, const PoolingRequest& pooling) {
  require_clamp(pooling.clamp);
  Layer layer = start_computing(request);
  if (pooling.reduction == Reduction::max) layer = start_keeping(request);
  double taps = 1;
  for (size_t i = 0; i < request.spatial_rank; ++i) taps *= static_cast<double>(pooling.kernel[i]);
  if (taps > kMaxElements)
    throw Error("has more than 2^36 cells", "Use a smaller one.").at("kernel");
  Pooling operation{{}, pooling.reduction, pooling.clamp};
  set_volume<PoolAxis>(request, operation, layer,
                       [&](size_t i, int64_t input) { return make_pool_axis(pooling, i, input); });
  return finish_connector(layer, operation, request);
}

Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes) {
  Layer layer = start_computing(request);
  const Shape& shape = request.input.shape;
  std::vector<bool> is_reduced(shape.size());
  for (const int64_t axis : axes) is_reduced[checked_axis(axis, shape.size(), "axes")] = true;

  // Runs of kept and reduced axes, in turn, become the five axes of a volume.
  Shape runs{1};
  layer.output.shape.clear();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && is_reduced[axis] != (runs.size() % 2 == 0)) runs.push_back(1);
    runs.back() *= shape[axis];
    if (!is_reduced[axis] || keep_axes) {
      layer.output.shape.push_back(is_reduced[axis] ? 1 : shape[axis]);
    }
  }
  if (runs.size() > 5) {
    throw Error("has more than two runs of neighbouring axes", "Use two layers.").at("axes");
  }
  if (runs.size() % 2 == 0) runs.push_back(1);
  while (runs.size() < 5) runs.insert(runs.begin() + 1, 1);
  const auto axis_of = [](int64_t size, bool reduced) {
    check_extent(size, "axes");
    return PoolAxis{{size, reduced ? 1 : size, reduced ? size : 1}, {0, size - 1}};
  };
  const Volume<PoolAxis> volume{
      runs[0], {axis_of(runs[1], true), axis_of(runs[2], false), axis_of(runs[3], true)}, runs[4]};
  return finish_connector(layer, Pooling{volume, Reduction::mean, {}}, request);
}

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
  return finish_connector(layer, resize, request);
}

}  // namespace convrun

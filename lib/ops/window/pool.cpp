#include "ops/window/pool.h"

#include <algorithm>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "core/integers.h"
#include "ops/geometry_keys.h"
#include "ops/map/activation_keys.h"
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
  if (pooling.reduction == Reduction::max || request.input.dtype == DType::int16)
    layer = start_keeping(request);
  double taps = 1;
  for (size_t i = 0; i < request.spatial_rank; ++i) taps *= static_cast<double>(pooling.kernel[i]);
  if (taps > kMaxElements)
    throw Error("has more than 2^36 cells", "Use a smaller one.").at("kernel");
  Window operation{{}, pooling.reduction, pooling.clamp};
  set_volume<PoolAxis>(request, operation, layer, [&](size_t i, int64_t input) {
    PoolAxis axis = make_pool_axis(pooling, i, input);
    // ONNX Runtime's 8-bit kernel counts even the cells past the padding.
    if (pooling.count_pads && is_onnx(request.rounding) && is_8bit(layer.output.dtype)) {
      axis.counted.high = std::max(axis.counted.high, span_of(axis, axis.output) - axis.pad - 1);
    }
    return axis;
  });
  return finish_layer(layer, operation, request);
}

Layer read_pooling(LayerReader& reader, Reduction reduction) {
  std::vector<std::string_view> keys{"kernel", "strides",   "dilations",
                                     "pads",   "ceil_mode", "activation"};
  if (reduction == Reduction::average) keys.emplace_back("count_pads");
  const Field kernel = reader["kernel"];
  const Request request = reader.read_spatial_request(keys, kernel);
  if (!kernel) throw kernel.error("missing", "Give the window's size, such as 2 or [3, 3].");
  const size_t rank = request.spatial_rank;
  Layer layer = make_pooling(
      request,
      {reduction, read_per_axis(kernel, rank, 1), read_per_axis(reader["strides"], rank, 1),
       read_per_axis(reader["dilations"], rank, 1), read_padding(reader["pads"], rank),
       reader["ceil_mode"].flag(), reader["count_pads"].flag(),
       read_activation(reader["activation"], reader.tensors(), /*fused=*/false)});
  const Shape& shape = layer.output.shape;
  const bool has_one_window = layer.output.size() == shape.front() * shape[layer.channel_axis];
  if (!reader["strides"] && !has_one_window) {
    reader.note(
        R"(this pool has no "strides", so it steps by 1. PyTorch and Keras would step by its kernel.)");
  }
  return layer;
}

Op pooling_op(const PoolingRequest& pooling, size_t spatial_rank) {
  return {pooling.reduction == Reduction::max ? "max_pool" : "average_pool",
          [=](Request request) {
            request.spatial_rank = spatial_rank;
            return make_pooling(request, pooling);
          },
          [=](KeyWriter& keys) {
            write_per_axis(keys, "kernel", pooling.kernel, spatial_rank);
            write_per_axis(keys, "strides", pooling.strides, spatial_rank);
            write_per_axis(keys, "dilations", pooling.dilations, spatial_rank);
            write_padding(keys, pooling.padding, spatial_rank);
            if (pooling.ceil_mode) keys.flag("ceil_mode", true);
            if (pooling.count_pads) keys.flag("count_pads", true);
            write_fused_activation(keys, pooling.clamp);
          }};
}

}  // namespace convrun

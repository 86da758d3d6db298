#include "ops/validation.h"

#include <algorithm>
#include <utility>

namespace convrun {
size_t channel_axis_of(const Request& request) {
  const size_t rank = request.input.shape.size();
  if (rank < 2) return 0;
  if (!request.channels_first) return rank - 1;
  const bool lacks_batch = rank == request.spatial_rank + 1 && rank > 2;
  return lacks_batch ? 0 : 1;
}

Layer start_layer(const Request& request, DType default_output) {
  Layer layer;
  layer.inputs = {request.input};
  layer.channel_axis = channel_axis_of(request);
  layer.rounding = request.rounding;
  layer.output = {request.output_dtype.value_or(default_output),
                  request.input.shape,
                  {request.output_scale.value_or(0), request.output_zero_point.value_or(0)}};
  check_zero_point(request.input.quantization.zero_point, request.input.dtype, "input.zero_point");
  check_zero_point(layer.output.quantization.zero_point, layer.output.dtype, "output.zero_point");
  if (is_float(layer.output.dtype) && request.output_scale) {
    throw Error("a float output has no scale",
                R"(Remove it, or add a "quantize" layer after this one.)")
        .at("output.scale");
  }
  return layer;
}

void require_dtype(DType dtype, std::initializer_list<DType> allowed, const std::string& key) {
  if (std::find(allowed.begin(), allowed.end(), dtype) != allowed.end()) return;
  std::vector<std::string_view> names;
  for (const DType other : allowed) names.push_back(name_of(other));
  throw Error(formatted("this layer cannot have {} here", name_of(dtype)),
              formatted("Use {}.", join(names, " or ")))
      .at(key);
}

void require_scale(const Quantization& quantization, const std::string& key) {
  if (quantization.has_scale()) return;
  throw Error("missing", "A quantized tensor needs the real value of one step, such as 0.02.")
      .at(key);
}

void check_zero_point(int64_t zero_point, DType dtype, const std::string& key) {
  if (is_float(dtype)) {
    if (zero_point != 0) throw Error("a float tensor has no zero point", "Remove it.").at(key);
    return;
  }
  const IntegerRange range = range_of(dtype);
  if (range.clamp(zero_point) != zero_point) {
    throw Error(formatted("{} is outside {}", zero_point, name_of(dtype)),
                formatted("Use a zero point from {} to {}.", range.low, range.high))
        .at(key);
  }
}

void inherit_quantization(const Request& request, TensorInfo& output) {
  if (request.output_scale) return;
  const TensorInfo& input = request.input;
  const auto moved = static_cast<int32_t>(range_of(output.dtype).low - range_of(input.dtype).low);
  output.quantization = {input.quantization.scale,
                         request.output_zero_point.value_or(input.quantization.zero_point + moved)};
}

void check_per_channel(size_t count, int64_t channels, const std::string& key) {
  if (count == 1 || std::cmp_equal(count, channels)) return;
  throw Error(formatted("has {} values for {}", count, counted(channels, "channel")),
              "Give one value, or one for each channel.")
      .at(key);
}

}  // namespace convrun

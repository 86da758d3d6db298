#include "ops/connector_checks.h"

#include "numerics/conventions.h"

namespace convrun {

Layer start_computing(const Request& request) {
  const DType dtype = request.input.dtype;
  require_dtype(dtype, {DType::float32, DType::float16, DType::uint8, DType::int8}, "input.dtype");
  Layer layer = start_layer(request, dtype);
  require_dtype(layer.output.dtype, {dtype}, "output.dtype");
  if (is_8bit(dtype)) {
    require_scale(request.input.quantization, "input.scale");
    inherit_quantization(request, layer.output);
  }
  return layer;
}

Layer start_keeping(const Request& request) {
  Layer layer = start_layer(request, request.input.dtype);
  require_dtype(layer.output.dtype, {request.input.dtype}, "output.dtype");
  inherit_quantization(request, layer.output);
  if (layer.output.quantization != request.input.quantization) {
    throw Error("this layer keeps its input's scale and zero point",
                R"(Remove them here, and add a "quantize" layer after this one.)")
        .at("output");
  }
  return layer;
}

Layer finish_connector(Layer layer, Operation operation, const Request& request) {
  element_count(layer.output.shape);  // throws past the limit
  const size_t rank = layer.output.shape.size();
  if (rank != request.input.shape.size()) {
    Request reshaped = request;
    reshaped.input.shape = layer.output.shape;
    layer.channel_axis = channel_axis_of(reshaped);
  }
  layer.operation = std::move(operation);
  return layer;
}

void require_clamp(const Activation& activation) {
  if (activation.is_clamp()) return;
  throw Error("only a clamp, such as relu or clip, can be fused into this layer",
              R"(Add an "activation" layer after this one.)")
      .at("activation");
}

void check_extent(int64_t cells, const std::string& key) {
  if (cells < 1) throw Error("leaves an axis empty", "Keep at least one cell.").at(key);
  if (cells > kMaxExtent) throw Error("an axis is longer than 2^30", "Split the tensor.").at(key);
}

size_t first_spatial_axis(const Request& request) {
  const size_t rank = request.input.shape.size();
  const size_t spatial = request.spatial_rank;
  if (rank != spatial + 1 && rank != spatial + 2) {
    throw Error(formatted("the shape {} has {} axes", to_string(request.input.shape), rank),
                formatted("A {}-D layer takes {}, or {} without the batch.", spatial, spatial + 2,
                          spatial + 1))
        .at("input");
  }
  return rank - spatial - (request.channels_first ? 0 : 1);
}

Tensor stored_value(const Request& request, double real, const std::string& key) {
  const TensorInfo& input = request.input;
  Tensor fill(input.dtype, {});
  try {
    if (input.quantization.has_scale()) {
      fill.set_integer(0, quantize_value(static_cast<float>(real), input.quantization, input.dtype,
                                         request.rounding));
    } else {
      set_checked(fill, 0, real + input.quantization.zero_point, true);
    }
  } catch (const Error& error) {
    throw error.at(key);
  }
  return fill;
}

void check_partner(const TensorInfo& first, const TensorInfo& other, size_t index) {
  const std::string key = formatted("inputs[{}]", index);
  require_dtype(other.dtype, {first.dtype}, key + ".dtype");
  check_zero_point(other.quantization.zero_point, other.dtype, key + ".zero_point");
  if (first.quantization.has_scale()) require_scale(other.quantization, key + ".scale");
}

size_t checked_axis(int64_t axis, size_t rank, const std::string& key) {
  const auto count = static_cast<int64_t>(rank);
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
  throw Error(formatted("a tensor of rank {} has no axis {}", rank, axis),
              "Count axes from 0, or from -1 at the end.")
      .at(key);
}

}  // namespace convrun

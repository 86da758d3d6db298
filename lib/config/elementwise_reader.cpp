#include "config/activation_reader.h"
#include "config/layer_reader.h"

namespace convrun {
namespace {

Request read_request(LayerReader& reader, DType default_dtype = DType::float32) {
  Request request = reader.start_request(0);
  reader.read_input(request, {}, default_dtype);
  return request;
}

std::vector<int32_t> read_bias(LayerReader& reader, const Request& request) {
  constexpr uint64_t kBiasSeed = 3;
  const Field field = reader["bias"];
  const Shape& shape = request.input.shape;
  const Shape channels{shape.empty() ? 1 : shape[channel_axis_of(request)]};
  const Tensor tensor = reader.tensors().tensor(field, {DType::int32, kBiasSeed, {}, channels, {}});
  try {
    const Tensor integers = tensor.converted(DType::int32);
    std::vector<int32_t> bias(integers.size());
    std::memcpy(bias.data(), integers.bytes().data(), integers.bytes().size());
    return bias;
  } catch (const Error& error) {
    throw field.locate(error);
  }
}

}  // namespace

Layer read_activation_layer(LayerReader& reader) {
  reader.allow_keys({"activation"});
  if (!reader["activation"]) {
    throw reader["activation"].error("missing", suggest("", kFunctionNames.all()));
  }
  const Activation activation =
      read_activation(reader["activation"], reader.tensors(), /*fused=*/false);
  return make_activation(read_request(reader), activation);
}

Layer read_requantize(LayerReader& reader) {
  reader.allow_keys({"bias", "stage", "offset", "multiplier", "shift", "min", "max"});
  const Request request = read_request(reader, DType::int32);
  Requantize requantize;
  if (!reader["stage"]) throw reader["stage"].error("missing", suggest("", kStageNames.all()));
  requantize.stage = reader["stage"].choice(kStageNames);
  requantize.multiplier = reader.tensors().numbers(
      reader["multiplier"], requantize.stage == Stage::floating ? DType::float32 : DType::int32);
  if (reader["offset"]) requantize.offset = reader["offset"].int32();
  if (reader["bias"]) requantize.bias = read_bias(reader, request);
  if (reader["shift"]) requantize.shift = reader.tensors().integers(reader["shift"]);
  const auto bound = [&](std::string_view key) {
    return reader[key] ? std::optional<int64_t>(reader[key].int32()) : std::nullopt;
  };
  return make_requantize(request, requantize, bound("min"), bound("max"));
}

Layer read_quantize(LayerReader& reader) {
  reader.allow_keys({});
  return make_quantize(read_request(reader));
}

Layer read_dequantize(LayerReader& reader) {
  reader.allow_keys({});
  return make_dequantize(read_request(reader));
}

}  // namespace convrun

#include "ops/map/keys.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/map/activation_keys.h"
#include "ops/map/request.h"

namespace convrun {
namespace {

std::vector<int32_t> read_stage_bias(LayerReader& reader, const Request& request) {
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
  const Request request = reader.read_request({"activation"});
  const Field field = reader["activation"];
  if (!field) throw field.error("missing", suggest("", kFunctionNames.all()));
  return make_activation(request, read_activation(field, reader.tensors(), /*fused=*/false));
}

Op activation_op(const Activation& activation) {
  return {"activation",
          [=](const Request& request) { return make_activation(request, activation); },
          [=](KeyWriter& keys) { write_activation(keys, activation); }};
}

Layer read_quantize(LayerReader& reader) { return make_quantize(reader.read_request({})); }
Op quantize_op() { return {"quantize", make_quantize}; }

Layer read_dequantize(LayerReader& reader) { return make_dequantize(reader.read_request({})); }
Op dequantize_op() { return {"dequantize", make_dequantize}; }

Layer read_requantize(LayerReader& reader) {
  reader.allow_keys({"bias", "stage", "offset", "multiplier", "shift", "min", "max"});
  Request request = reader.start_request(0);
  reader.read_input(request, {}, DType::int32);
  Requantize requantize;
  if (!reader["stage"]) throw reader["stage"].error("missing", suggest("", kStageNames.all()));
  requantize.stage = reader["stage"].choice(kStageNames);
  requantize.multiplier = reader.tensors().numbers(
      reader["multiplier"], requantize.stage == Stage::floating ? DType::float32 : DType::int32);
  if (reader["offset"]) requantize.offset = reader["offset"].int32();
  if (reader["bias"]) requantize.bias = read_stage_bias(reader, request);
  if (reader["shift"]) requantize.shift = reader.tensors().integers(reader["shift"]);
  const auto bound = [&](std::string_view key) {
    return reader[key] ? std::optional<int64_t>(reader[key].int32()) : std::nullopt;
  };
  return make_requantize(request, requantize, bound("min"), bound("max"));
}

Op requantize_op(FixedPoint scale, int32_t offset) {
  return {"requantize",
          [=](const Request& request) {
            Requantize requantize;
            requantize.multiplier = {static_cast<double>(scale.multiplier)};
            requantize.shift = {-scale.exponent};
            requantize.offset = offset;
            return make_requantize(request, requantize, std::nullopt, std::nullopt);
          },
          [=](KeyWriter& keys) {
            keys.text("stage", kStageNames.of(Stage::fixed_point));
            keys.integer("multiplier", scale.multiplier);
            keys.integer("shift", -scale.exponent);
            keys.integer("offset", offset);
          }};
}

}  // namespace convrun

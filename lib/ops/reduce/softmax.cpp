#include "ops/reduce/softmax.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/reduce/axes.h"
#include "ops/validation.h"

namespace convrun {

Layer make_softmax(const Request& request, int64_t axis, float beta) {
  require_finite(beta, "beta");
  if (beta <= 0) throw Error("is not positive", "Use 1 for a plain softmax.").at("beta");
  Layer layer = start_computing(request);
  if (is_8bit(layer.output.dtype) && !request.output_scale) {
    const auto lowest = static_cast<int32_t>(range_of(layer.output.dtype).low);
    layer.output.quantization = {1.0F / 256, request.output_zero_point.value_or(lowest)};
  }
  if (layer.output.dtype == DType::int16) {
    // TensorFlow Lite is as lenient.
    const Quantization given = layer.output.quantization;
    if ((request.output_scale && std::abs(given.scale * 32768 - 1) > 1e-3F) ||
        request.output_zero_point.value_or(0) != 0) {
      throw Error("an int16 softmax has the scale 1/32768 and the zero point 0",
                  "Remove them here.")
          .at("output");
    }
    layer.output.quantization = {request.output_scale.value_or(0x1p-15F), 0};
  }
  const Groups groups = groups_along(request.input.shape, {axis}, "axis");
  return finish_layer(layer, Reduce{groups, Softmax{beta}}, request);
}

Layer read_softmax(LayerReader& reader) {
  const Request request = reader.read_request({"axis", "beta"});
  return make_softmax(request, reader.read_axis(request),
                      reader["beta"] ? reader["beta"].real() : 1);
}

Op softmax_op(int64_t axis, float beta) {
  return {"softmax", [=](const Request& request) { return make_softmax(request, axis, beta); },
          [=](KeyWriter& keys) {
            keys.integer("axis", axis);
            keys.real("beta", beta);
          }};
}

}  // namespace convrun

#include "ops/reduce/mean.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/reduce/axes.h"
#include "ops/validation.h"

namespace convrun {

Layer make_mean(const Request& request, const std::vector<int64_t>& axes, bool keep_axes) {
  Layer layer = start_computing(request);
  const Groups groups = groups_along(request.input.shape, axes, "axes");
  layer.output.shape = reduced_shape(request.input.shape, axes, keep_axes);
  return finish_layer(layer, Reduce{groups, Mean()}, request);
}

Layer read_mean(LayerReader& reader) {
  const Request request = reader.read_request({"axes", "keep_axes"});
  return make_mean(request, read_axes(reader["axes"], request), reader["keep_axes"].flag());
}

Op mean_op(const std::vector<int64_t>& axes, bool keep_axes) {
  return {"mean", [=](const Request& request) { return make_mean(request, axes, keep_axes); },
          [=](KeyWriter& keys) {
            keys.integers("axes", axes);
            keys.flag("keep_axes", keep_axes);
          }};
}

}  // namespace convrun

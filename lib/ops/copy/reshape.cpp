#include "ops/copy/reshape.h"

#include <algorithm>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Shape filled_shape(Shape shape, int64_t elements) {
  const Shape given = shape;
  if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
    *open = 1;
    *open = std::max<int64_t>(elements / element_count(shape), 1);
  }
  if (element_count(shape) == elements) return shape;
  throw Error(
      formatted("{} does not hold the input's {}", to_string(given), counted(elements, "element")),
      "Correct the sizes; one of them may be -1.")
      .at("shape");
}

Layer make_reshape(const Request& request, Shape shape) {
  Layer layer = start_keeping(request);
  layer.output.shape = filled_shape(std::move(shape), request.input.size());
  return finish_layer(layer, transposing_copy({request.input.size()}, {0}), request);
}

Layer read_reshape(LayerReader& reader) {
  const Request request = reader.read_request({"shape"});
  return make_reshape(request, reader["shape"].integers({-1, kMaxElements}));
}

Op reshape_op(const Shape& shape) {
  return {"reshape", [=](const Request& request) { return make_reshape(request, shape); },
          [=](KeyWriter& keys) { keys.integers("shape", shape); }};
}

}  // namespace convrun

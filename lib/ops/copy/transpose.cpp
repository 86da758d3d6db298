#include "ops/copy/transpose.h"

#include <algorithm>
#include <numeric>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Layer make_transpose(const Request& request, const std::vector<int64_t>& order) {
  Layer layer = start_keeping(request);
  const Shape& shape = request.input.shape;
  std::vector<size_t> axes;
  layer.output.shape.clear();
  for (const int64_t axis : order) {
    axes.push_back(checked_axis(axis, shape.size(), "order"));
    layer.output.shape.push_back(shape[axes.back()]);
  }
  std::vector<size_t> all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(axes, all)) {
    throw Error(formatted("is no order of the axes of {}", to_string(shape)),
                "Name each axis once.")
        .at("order");
  }
  return finish_layer(layer, transposing_copy(shape, axes), request);
}

Layer read_transpose(LayerReader& reader) {
  const Request request = reader.read_request({"order"});
  return make_transpose(request, reader["order"].integers(kAmounts));
}

Op transpose_op(const std::vector<int64_t>& order) {
  return {"transpose", [=](const Request& request) { return make_transpose(request, order); },
          [=](KeyWriter& keys) { keys.integers("order", order); }};
}

}  // namespace convrun

#include "ops/lookup/take.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Layer make_take(const Request& request, int64_t axis) {
  if (request.partners.size() != 1) {
    throw Error("is not two tensors", "List the data, and then the indices.").at("inputs");
  }
  const TensorInfo& indices = request.partners.front();
  require_dtype(indices.dtype, {DType::int32}, "inputs[1].dtype");
  Layer layer = start_keeping(request);
  layer.inputs.push_back(indices);
  Shape& shape = layer.output.shape;
  const size_t place = checked_axis(axis, shape.size());
  check_extent(shape[place], "axis");
  const Lookup lookup{product_of(shape, 0, place), shape[place], indices.size(),
                      product_of(shape, place + 1, shape.size())};
  shape.insert(shape.erase(shape.begin() + static_cast<int64_t>(place)), indices.shape.begin(),
               indices.shape.end());
  return finish_layer(layer, lookup, request);
}

Layer read_take(LayerReader& reader) {
  const Request request = reader.read_request({"inputs", "axis"});
  return make_take(request, reader.read_axis(request));
}

Op take_op(int64_t axis) {
  return {"take", [=](const Request& request) { return make_take(request, axis); },
          [=](KeyWriter& keys) { keys.integer("axis", axis); }};
}

}  // namespace convrun

#include "ops/copy/tile.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/map/binary.h"
#include "ops/validation.h"

namespace convrun {

Layer make_tile(const Request& request, const Shape& repeats) {
  check_integers(repeats, {1, kLargestAmount}, "repeats");
  Layer layer = start_keeping(request);
  const Shape shape = with_rank(request.input.shape, repeats.size());
  const Shape times = with_rank(repeats, shape.size());
  const Shape strides = strides_of(shape);
  layer.output.shape = shape;
  CopyPiece piece;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    layer.output.shape[axis] *= times[axis];
    piece.shape.insert(piece.shape.end(), {times[axis], shape[axis]});
    piece.from.strides.insert(piece.from.strides.end(), {0, strides[axis]});
  }
  element_count(layer.output.shape);  // throws past the limits
  piece.to.strides = strides_of(piece.shape);
  piece = simplified(piece);
  if (piece.shape.size() > kMaxRank) {
    throw Error("repeats along too many axes at once", "Use two layers.").at("repeats");
  }
  return finish_layer(layer, Copy{{piece}}, request);
}

Layer read_tile(LayerReader& reader) {
  const Request request = reader.read_request({"repeats"});
  return make_tile(request, reader["repeats"].integers({1, kLargestAmount}));
}

Op tile_op(const Shape& repeats) {
  return {"tile", [=](const Request& request) { return make_tile(request, repeats); },
          [=](KeyWriter& keys) { keys.integers("repeats", repeats); }};
}

Shape repeats_to_broadcast(const Shape& shape, const Shape& other) {
  element_count(shape);  // these throw for an empty one
  element_count(other);
  Shape repeats = broadcast_shape(shape, other);
  const Shape own = with_rank(shape, repeats.size());
  for (size_t axis = 0; axis < own.size(); ++axis) repeats[axis] /= own[axis];
  return repeats;
}

}  // namespace convrun

#include "ops/copy/gather.h"

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

std::vector<Cells> runs_of(const std::vector<int64_t>& indices, int64_t size) {
  if (indices.empty()) check_extent(0, "indices");
  check_integers(indices, {-size, size - 1}, "indices");
  std::vector<Cells> runs;
  for (const int64_t index : indices) {
    const int64_t cell = index < 0 ? index + size : index;
    if (!runs.empty() && runs.back().count == 1) runs.back().step = cell - runs.back().first;
    if (runs.empty() || cell != runs.back().first + runs.back().count * runs.back().step) {
      runs.push_back({cell, 0, 1});
    }
    ++runs.back().count;
  }
  return runs;
}

Layer make_gather(const Request& request, int64_t axis, const std::vector<int64_t>& indices) {
  Layer layer = start_keeping(request);
  const Shape& shape = request.input.shape;
  const size_t place = checked_axis(axis, shape.size());
  const std::vector<Cells> runs = runs_of(indices, shape[place]);
  if (runs.size() > kMostGatheredRuns) {
    throw Error(formatted("has over {} runs of evenly spaced cells", kMostGatheredRuns),
                "Use several layers, and a concat.")
        .at("indices");
  }
  layer.output.shape[place] = std::ssize(indices);
  element_count(layer.output.shape);  // throws past the limits
  Copy copy;
  Strided to{0, strides_of(layer.output.shape)};
  for (const Cells& run : runs) {
    CopyPiece piece{0, shape, {0, strides_of(shape)}, to};
    piece.shape[place] = run.count;
    piece.from.offset = run.first * piece.from.strides[place];
    piece.from.strides[place] *= run.step;
    copy.pieces.push_back(piece);
    to.offset += run.count * to.strides[place];
  }
  return finish_layer(layer, copy, request);
}

Layer read_gather(LayerReader& reader) {
  const Request request = reader.read_request({"axis", "indices"});
  return make_gather(request, reader.read_axis(request),
                     reader["indices"].integers({-kMaxElements, kMaxElements}));
}

Op gather_op(int64_t axis, const std::vector<int64_t>& indices) {
  return {"gather", [=](const Request& request) { return make_gather(request, axis, indices); },
          [=](KeyWriter& keys) {
            keys.integer("axis", axis);
            keys.integers("indices", indices);
          }};
}

}  // namespace convrun

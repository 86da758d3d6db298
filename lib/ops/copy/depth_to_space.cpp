#include "ops/copy/depth_to_space.h"

#include <algorithm>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Layer make_depth_to_space(const Request& request, int64_t block, BlockOrder order) {
  checked_integer(block, {1, kLargestAmount}, "block_size");
  Layer layer = start_keeping(request);
  Shape& shape = layer.output.shape;
  const size_t rows = first_spatial_axis(request);
  const size_t channel_axis = request.channels_first ? rows - 1 : rows + 2;
  if (shape[channel_axis] % (block * block) != 0) {
    throw Error(formatted("its square does not divide the {} channels", shape[channel_axis]),
                "Correct the block size or the layout.")
        .at("block_size");
  }
  shape[channel_axis] /= block * block;

  // By letter: batch, channel, row and column, and y and x within a block.
  const std::string letters = "nchwyx";
  const Shape sizes{product_of(shape, 0, std::min(rows, channel_axis)),
                    shape[channel_axis],
                    shape[rows],
                    shape[rows + 1],
                    block,
                    block};
  const std::string depth = order == BlockOrder::dcr ? "yxc" : "cyx";
  const std::string from = request.channels_first ? "n" + depth + "hw" : "nhw" + depth;
  const std::string to = request.channels_first ? "nchywx" : "nhywxc";
  Shape view;
  std::vector<size_t> axes;
  for (const char letter : from) view.push_back(sizes[letters.find(letter)]);
  for (const char letter : to) axes.push_back(from.find(letter));
  shape[rows] *= block;
  shape[rows + 1] *= block;
  return finish_layer(layer, transposing_copy(view, axes), request);
}

Layer read_depth_to_space(LayerReader& reader) {
  const Request request = reader.read_request({"block_size", "mode"}, 2);
  return make_depth_to_space(request, reader["block_size"].integer({1, kLargestAmount}),
                             reader["mode"].choice(kBlockOrderNames, BlockOrder::dcr));
}

Op depth_to_space_op(int64_t block, BlockOrder order) {
  return {"depth_to_space",
          [=](Request request) {
            request.spatial_rank = 2;
            return make_depth_to_space(request, block, order);
          },
          [=](KeyWriter& keys) {
            keys.integer("block_size", block);
            keys.text("mode", kBlockOrderNames.of(order));
          }};
}

}  // namespace convrun

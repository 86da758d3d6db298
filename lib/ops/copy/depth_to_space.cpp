#include "ops/copy/depth_to_space.h"

#include <algorithm>

#include "config/key_writer.h"
#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {
namespace {

enum class Toward { space, depth };

Layer make_block_move(const Request& request, int64_t block, BlockOrder order, Toward toward) {
  checked_integer(block, {1, kLargestAmount}, "block_size");
  Layer layer = start_keeping(request);
  const Shape& input = request.input.shape;
  const size_t rows = first_spatial_axis(request);
  const size_t channels = request.channels_first ? rows - 1 : rows + 2;
  const bool to_space = toward == Toward::space;
  if (to_space ? input[channels] % (block * block) != 0
               : input[rows] % block != 0 || input[rows + 1] % block != 0) {
    throw Error(to_space ? formatted("its square does not divide the {} channels", input[channels])
                         : formatted("does not divide the {} rows and {} columns", input[rows],
                                     input[rows + 1]),
                "Correct the block size or the layout.")
        .at("block_size");
  }
  Shape& output = layer.output.shape;
  output[channels] = to_space ? input[channels] / (block * block) : input[channels] * block * block;
  for (const size_t axis : {rows, rows + 1}) {
    output[axis] = to_space ? input[axis] * block : input[axis] / block;
  }

  // By letter: batch, channel, row and column, and y and x within a block.
  const std::string letters = "nchwyx";
  const auto smaller = [&](size_t axis) { return std::min(input[axis], output[axis]); };
  const Shape sizes{product_of(input, 0, std::min(rows, channels)),
                    smaller(channels),
                    smaller(rows),
                    smaller(rows + 1),
                    block,
                    block};
  const std::string depth = order == BlockOrder::dcr ? "yxc" : "cyx";
  std::string from = request.channels_first ? "n" + depth + "hw" : "nhw" + depth;
  std::string to = request.channels_first ? "nchywx" : "nhywxc";
  if (!to_space) std::swap(from, to);
  Shape view;
  std::vector<size_t> axes;
  for (const char letter : from) view.push_back(sizes[letters.find(letter)]);
  for (const char letter : to) axes.push_back(from.find(letter));
  return finish_layer(layer, transposing_copy(view, axes), request);
}

Layer read_block_move(LayerReader& reader, Toward toward) {
  const Request request = reader.read_request({"block_size", "mode"}, 2);
  return make_block_move(request, reader["block_size"].integer({1, kLargestAmount}),
                         reader["mode"].choice(kBlockOrderNames, BlockOrder::dcr), toward);
}

Op block_move_op(int64_t block, BlockOrder order, Toward toward) {
  return {toward == Toward::space ? "depth_to_space" : "space_to_depth",
          [=](Request request) {
            request.spatial_rank = 2;
            return make_block_move(request, block, order, toward);
          },
          [=](KeyWriter& keys) {
            keys.integer("block_size", block);
            keys.text("mode", kBlockOrderNames.of(order));
          }};
}

}  // namespace

Layer make_depth_to_space(const Request& request, int64_t block, BlockOrder order) {
  return make_block_move(request, block, order, Toward::space);
}
Layer read_depth_to_space(LayerReader& reader) { return read_block_move(reader, Toward::space); }
Op depth_to_space_op(int64_t block, BlockOrder order) {
  return block_move_op(block, order, Toward::space);
}

Layer make_space_to_depth(const Request& request, int64_t block, BlockOrder order) {
  return make_block_move(request, block, order, Toward::depth);
}
Layer read_space_to_depth(LayerReader& reader) { return read_block_move(reader, Toward::depth); }
Op space_to_depth_op(int64_t block, BlockOrder order) {
  return block_move_op(block, order, Toward::depth);
}

}  // namespace convrun

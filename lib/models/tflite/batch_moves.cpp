// SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND: alone, and around a convolution.

#include "models/tflite/batch_moves.h"

#include <algorithm>

#include "models/slicing.h"
#include "models/tflite/operator.h"
#include "ops/copy/transpose.h"
#include "ops/sample/pad.h"
#include "ops/validation.h"

namespace convrun {
namespace {

using tflite::Code;

// Its block, and its pads or crops: two for each of the block's axes.
std::pair<Shape, Shape> block_and_margins(const TfliteOperator& op) {
  const Shape block = op.input(1).integers();
  const Shape margins = op.input(2).integers();
  if (block.size() > 2 || block.size() + 2 != op.input(0).rank()) {
    throw Unsupported("on a tensor of this rank");
  }
  if (margins.size() != 2 * block.size()) throw damaged("its margins are not two for each axis");
  check_integers(block, {1, kLargestAmount}, "block");
  check_integers(margins, {0, kLargestAmount}, "margins");
  return {block, margins};
}

// From [batch][row][y][column][x][channel] to [y][x][batch][row][column][channel].
Order toward_batch(size_t block_rank) {
  return block_rank == 1 ? Order{2, 0, 1, 3} : Order{2, 4, 0, 1, 3, 5};
}

Operand rearranged(NetworkBuilder& builder, const Operand& input, const Shape& view,
                   const Order& order, const Shape& shape) {
  const Op transpose = transpose_op({order.begin(), order.end()});
  return builder.reshaped(builder.moved(transpose, builder.reshaped(input, view)), shape);
}

Operand space_to_batch(TfliteOperator& op) {
  const auto [block, pads] = block_and_margins(op);
  PadRequest pad;
  pad.pads.resize(block.size() + 2);
  for (size_t i = 0; i < block.size(); ++i) pad.pads[1 + i] = {pads[2 * i], pads[2 * i + 1]};
  const Operand padded = op.padded(pad);
  Shape shape = padded.shape();
  Shape view{shape.front()};
  for (size_t i = 0; i < block.size(); ++i) {
    if (shape[1 + i] % block[i] != 0) throw damaged("its block does not divide its input");
    shape[1 + i] /= block[i];
    shape.front() *= block[i];
    view.insert(view.end(), {shape[1 + i], block[i]});
  }
  view.push_back(shape.back());
  return rearranged(op.builder(), padded, view, toward_batch(block.size()), shape);
}

Operand batch_to_space(TfliteOperator& op) {
  const auto [block, crops] = block_and_margins(op);
  const int64_t phases = product_of(block, 0, block.size());
  Shape shape = op.input(0).shape();
  element_count(shape);  // throws past the limits
  if (shape.front() % phases != 0) throw damaged("its block does not divide its batch");
  shape.front() /= phases;
  Shape view = block;
  view.insert(view.end(), shape.begin(), shape.end());
  std::vector<Cells> kept = all_cells(shape);
  for (size_t i = 0; i < block.size(); ++i) {
    shape[1 + i] *= block[i];
    kept[1 + i] = {crops[2 * i],
                   std::max<int64_t>(shape[1 + i] - crops[2 * i] - crops[2 * i + 1], 0), 1};
  }
  const Operand whole =
      rearranged(op.builder(), op.input(0), view, inverse_of(toward_batch(block.size())), shape);
  return kept == all_cells(shape) ? whole : sliced(op.builder(), whole, kept);
}

template <typename Options>
bool is_plain(const Options* options) {
  return options != nullptr && options->padding() == tflite::PadKind::VALID &&
         options->stride_x() == 1 && options->stride_y() == 1 && options->dilation_x() == 1 &&
         options->dilation_y() == 1;
}

class DilationFinder {
 public:
  DilationFinder(const TfliteFile& file, const std::vector<int64_t>& kept) : file_(file) {
    for (size_t index = 0; index < file.graph().operators()->size(); ++index) {
      for (const int64_t tensor : list_of(op(index).inputs())) readers_[tensor].push_back(index);
    }
    for (const int64_t tensor : kept) readers_.erase(tensor);
  }

  void add_if_dilating(size_t before, std::map<size_t, Dilation>& found) const {
    if (file_.code_of(op(before)) != Code::SPACE_TO_BATCH_ND) return;
    const std::optional<size_t> conv = follower(before);
    const std::optional<size_t> after = conv ? follower(*conv) : std::nullopt;
    if (!after || !is_plain_convolution(*conv) ||
        file_.code_of(op(*after)) != Code::BATCH_TO_SPACE_ND || !keeps_scale(before) ||
        !keeps_scale(*after)) {
      return;
    }
    const Shape block = constant(before, 1);
    const Shape pads = constant(before, 2);
    const Shape crops = constant(*after, 2);
    if (block.size() != 2 || block != constant(*after, 1) || pads.size() != 4 ||
        crops.size() != 4) {
      return;
    }
    Dilation dilation{before,
                      *after,
                      op(before).inputs()->Get(0),
                      op(*after).outputs()->Get(0),
                      {block[0], block[1], 1},
                      {}};
    for (size_t axis = 0; axis < 2; ++axis) {
      const int64_t first = dilation.padding.before[axis] = pads[2 * axis] - crops[2 * axis];
      const int64_t last = dilation.padding.after[axis] = pads[2 * axis + 1] - crops[2 * axis + 1];
      if (std::min({first, last, block[axis] - 1}) < 0 ||
          std::max({first, last, block[axis]}) > kLargestAmount) {
        return;
      }
    }
    found[*conv] = dilation;
  }

 private:
  [[nodiscard]] const tflite::Operator& op(size_t index) const {
    return *file_.graph().operators()->Get(index);
  }

  // The one later operator that reads this one's output, as its first input.
  [[nodiscard]] std::optional<size_t> follower(size_t index) const {
    const Shape outputs = list_of(op(index).outputs());
    if (outputs.size() != 1 || !readers_.contains(outputs[0])) return std::nullopt;
    const std::vector<size_t>& readers = readers_.at(outputs[0]);
    const bool is_chain =
        readers.size() == 1 && readers[0] > index && op(readers[0]).inputs()->Get(0) == outputs[0];
    return is_chain ? std::optional(readers[0]) : std::nullopt;
  }

  [[nodiscard]] bool is_plain_convolution(size_t index) const {
    const Code code = file_.code_of(op(index));
    return code == Code::CONV_2D
               ? is_plain(op(index).options_as_Conv())
               : code == Code::DEPTHWISE_CONV_2D && is_plain(op(index).options_as_Depthwise());
  }

  [[nodiscard]] bool keeps_scale(size_t index) const {
    const Shape inputs = list_of(op(index).inputs());
    const Shape outputs = list_of(op(index).outputs());
    return inputs.size() == 3 && outputs.size() == 1 &&
           file_.stated(inputs[0]).info.quantization == file_.stated(outputs[0]).info.quantization;
  }

  // Empty, unless the file holds it.
  [[nodiscard]] Shape constant(size_t index, size_t place) const {
    const Operand operand = file_.stated(op(index).inputs()->Get(place));
    return operand.is_known() ? operand.integers() : Shape();
  }

  const TfliteFile& file_;
  std::map<int64_t, std::vector<size_t>> readers_;  // of the tensors that are not kept
};

}  // namespace

std::map<size_t, Dilation> find_dilations(const TfliteFile& file,
                                          const std::vector<int64_t>& kept) {
  const DilationFinder finder(file, kept);
  std::map<size_t, Dilation> found;
  for (size_t index = 0; index < file.graph().operators()->size(); ++index) {
    finder.add_if_dilating(index, found);
  }
  return found;
}

TfliteConversions tflite_batch_moves() {
  return {{Code::SPACE_TO_BATCH_ND, space_to_batch}, {Code::BATCH_TO_SPACE_ND, batch_to_space}};
}

}  // namespace convrun

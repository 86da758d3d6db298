#include "graph/channel_origins.h"

#include <algorithm>

#include "graph/copies.h"
#include "numerics/concat_table.h"

namespace convrun {
namespace {

// An offset or a stride, in its three digits.
struct Digits {
  int64_t image = 0, pixel = 0, channel = 0;
};

int64_t inner_size(const TracedChannels& tensor) {
  return tensor.are_first ? tensor.pixels : std::ssize(tensor.origins);
}

int64_t image_size(const TracedChannels& tensor) {
  return tensor.pixels * std::ssize(tensor.origins);
}

Digits digits_in(const TracedChannels& tensor, int64_t elements) {
  const int64_t image = elements / image_size(tensor);
  const int64_t outer = elements % image_size(tensor) / inner_size(tensor);
  const int64_t inner = elements % inner_size(tensor);
  return tensor.are_first ? Digits{image, inner, outer} : Digits{image, outer, inner};
}

// Parts an axis in two where one side's steps reach `boundary` exactly.
void cut_axes(CopyPiece& piece, Strided CopyPiece::*side, int64_t boundary) {
  for (size_t axis = 0; axis < piece.shape.size(); ++axis) {
    const int64_t stride = (piece.*side).strides[axis];
    if (stride <= 0 || stride >= boundary || boundary % stride != 0) continue;
    const int64_t steps = boundary / stride;
    if (piece.shape[axis] <= steps || piece.shape[axis] % steps != 0) continue;
    piece.shape.push_back(piece.shape[axis] / steps);
    piece.shape[axis] = steps;
    for (Strided* each : {&piece.from, &piece.to})
      each->strides.push_back(each->strides[axis] * steps);
  }
}

// If no digit carries anywhere in the box, each element's digits are the sums of its axes'.
bool never_carries(const Shape& box, const Strided& side, const TracedChannels& tensor) {
  Digits last = digits_in(tensor, side.offset);
  for (size_t axis = 0; axis < box.size(); ++axis) {
    if (side.strides[axis] < 0) return false;
    const Digits step = digits_in(tensor, side.strides[axis]);
    last.pixel += step.pixel * (box[axis] - 1);
    last.channel += step.channel * (box[axis] - 1);
  }
  return last.pixel < tensor.pixels && last.channel < std::ssize(tensor.origins);
}

// Fills in the output's channels that the piece writes, if it moves whole channels.
bool trace_piece(CopyPiece piece, const TracedChannels& input, TracedChannels& output) {
  for (const auto size : {inner_size, image_size}) {
    cut_axes(piece, &CopyPiece::from, size(input));
    cut_axes(piece, &CopyPiece::to, size(output));
  }
  if (!never_carries(piece.shape, piece.from, input) ||
      !never_carries(piece.shape, piece.to, output)) {
    return false;
  }
  const Digits start = digits_in(input, piece.from.offset);
  const Digits target = digits_in(output, piece.to.offset);
  std::vector<std::pair<int64_t, int64_t>> moves{{start.channel, target.channel}};
  for (size_t axis = 0; axis < piece.shape.size(); ++axis) {
    if (piece.shape[axis] == 1) continue;
    const Digits from = digits_in(input, piece.from.strides[axis]);
    const Digits to = digits_in(output, piece.to.strides[axis]);
    const bool crosses_pixels = to.image + to.pixel > 0;
    if (from.image != to.image || from.pixel != to.pixel ||
        (crosses_pixels && from.channel + to.channel > 0)) {
      return false;
    }
    if (crosses_pixels) continue;
    output.are_reordered = output.are_reordered || from.channel != to.channel;
    const int64_t earlier = std::ssize(moves);
    for (int64_t i = 0; i < earlier * (piece.shape[axis] - 1); ++i)
      moves.emplace_back(moves[i].first + from.channel, moves[i].second + to.channel);
  }
  for (const auto& [from, to] : moves) output.origins[to] = input.origins[from];
  // A box that has every pixel starts at the first, on both sides.
  return element_count(piece.shape) == std::ssize(moves) * input.images * input.pixels;
}

TracedChannels as_rescaled(const Layer& layer, size_t input, TracedChannels channels) {
  if (layer.inputs[input].quantization == layer.output.quantization) return channels;
  const ByteTable next = concat_table(layer, input);
  for (ChannelOrigin& origin : channels.origins) {
    if (!origin.table) {
      origin.table = next;
      continue;
    }
    for (uint8_t& byte : *origin.table) byte = next[byte];
  }
  return channels;
}

}  // namespace

TracedChannels own_channels(ValueId value, const Shape& shape) {
  TracedChannels own{shape.front(), product_of(shape, 1, shape.size() - 1), false, {}};
  for (int64_t channel = 0; channel < shape.back(); ++channel)
    own.origins.push_back({value, channel});
  return own;
}

std::optional<TracedChannels> traced_through(const Layer& layer,
                                             const std::vector<const TracedChannels*>& inputs) {
  const std::vector<CopyPiece> pieces = pieces_of(layer);
  const int64_t images = inputs.front()->images;
  const int64_t pixels = inputs.front()->pixels;
  const auto is_alike = [&](const TracedChannels* input) {
    return input->images == images && input->pixels == pixels;
  };
  if (pieces.empty() || layer.output.size() % (images * pixels) != 0 ||
      !std::ranges::all_of(inputs, is_alike)) {
    return std::nullopt;
  }
  for (const bool are_first : {false, true}) {
    TracedChannels output{images, pixels, are_first,
                          std::vector<ChannelOrigin>(layer.output.size() / (images * pixels))};
    const auto trace = [&](const CopyPiece& piece) {
      return trace_piece(piece, as_rescaled(layer, piece.input, *inputs[piece.input]), output);
    };
    if (std::ranges::all_of(pieces, trace)) return output;
  }
  return std::nullopt;
}

}  // namespace convrun

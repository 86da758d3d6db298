#include "variants/chain/weights.h"

#include <algorithm>

#include "variants/common/cost.h"

namespace convrun::chain {
namespace {

Tensor fragments_of(const Task& task, const std::vector<int64_t>& order) {
  const Convolution& conv = task.conv();
  const int64_t inputs = conv.group_inputs();
  const int64_t taps = conv.taps();
  const int64_t tap_pieces = task.tap_pieces();
  const int64_t chunks = task.chunks();
  constexpr int64_t kHalf = kWarpItems * kPiece;  // the weights of one instruction
  Tensor packed(conv.weights.dtype(), {std::ssize(order) / kBlock, chunks, 2, kHalf});
  const std::byte* from = conv.weights.bytes().data();
  std::byte* to = packed.writable_bytes().data();
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    if (order[column] < 0) continue;
    const int64_t row = column % kBlock;
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t input = 0; input < inputs; input += 2) {
        const int64_t piece = tap * tap_pieces + input / kPiece;
        const int64_t pair = input % kPiece / 2;
        const int64_t half = (column / kBlock * chunks + piece / kChunk) * 2 + pair / 2;
        const int64_t lane = row % 8 * kChunk + piece % kChunk;
        const int64_t place = half * kHalf + lane * kPiece + pair % 2 * 4 + row / 8 * 2;
        std::memcpy(to + 2 * place, from + 2 * ((order[column] * taps + tap) * inputs + input),
                    input + 1 < inputs ? 4 : 2);
      }
    }
  }
  return packed;
}

Tensor vectors_of(const Convolution& conv, const std::vector<int64_t>& order) {
  Tensor packed(DType::float32, {std::ssize(order) / LINK_LANES, conv.taps(), LINK_LANES});
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    for (int64_t tap = 0; order[column] >= 0 && tap < conv.taps(); ++tap) {
      packed.set((column / LINK_LANES * conv.taps() + tap) * LINK_LANES + column % LINK_LANES,
                 conv.weights.at(order[column] * conv.taps() + tap));
    }
  }
  return packed;
}

}  // namespace

Tensor packed_weights(const Task& task, const std::vector<int64_t>& order) {
  if (task.work == Work::product) return fragments_of(task, order);
  return task.conv().weights.empty() ? Tensor(DType::float32, {1}) : vectors_of(task.conv(), order);
}

}  // namespace convrun::chain

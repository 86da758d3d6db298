#pragma once

// The layers that a link of a chain can compute, all described alike.

#include <optional>

#include "nvidia/chain/link.h"
#include "variants/common/prologue.h"

namespace convrun::chain {

enum class Work { product, window, mean, norm };

inline constexpr int64_t kPiece = 8;   // inputs that a lane loads at once
inline constexpr int64_t kChunk = 4;   // pieces
inline constexpr int64_t kBlock = 16;  // output channels of one instruction
inline constexpr int64_t kBlockPixels = 8;

struct Task {
  Work work = Work::product;
  Fold fold = WEIGHTED_SUM;
  // A convolution around its prologue. Any but a product is one group. Pools, means and maps have
  // no weights, and their clamps and steps are its activation and its epilogue.
  Layer layer;
  Prologue prologue = NO_PROLOGUE;
  std::array<IntegerRange, 3> counted{};  // as in PoolAxis

  [[nodiscard]] const Convolution& conv() const { return *layer.convolution(); }
  [[nodiscard]] int64_t tap_pieces() const;
  [[nodiscard]] int64_t pieces() const { return conv().taps() * tap_pieces(); }
  [[nodiscard]] int64_t chunks() const;
  // Whether each output pixel reads just the input pixel of its own number.
  [[nodiscard]] bool is_pointwise() const;
  // Whether the input's pixels are no whole loads.
  [[nodiscard]] bool is_ragged() const;
};

std::optional<Task> task_of(const Layer& layer);

// Elements from one pixel of so many channels to the next.
inline int64_t pitch_of(const TensorInfo& tensor, int64_t channels) {
  return tensor.view.pitch != 0 ? tensor.view.pitch : channels;
}

}  // namespace convrun::chain

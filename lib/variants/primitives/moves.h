#pragma once

// The launches that only move elements.

#include <optional>
#include <vector>

#include "numerics/byte_mapping.h"
#include "variants/primitives/vectors.h"

namespace convrun::primitives {

// A box of the output, and where its elements come from.
struct Move {
  DType dtype = DType::float32;
  BufferRef input, output;
  std::vector<CopyAxis> axes;  // in the output's order; at most MOST_OUTER_AXES
  int64_t from = 0;
  int64_t to = 0;
  Border border = Border::constant;
  uint32_t fill = 0;
  std::optional<ByteTable> table = {};
  int64_t input_size = 0;  // the elements that its buffer is known to have

  // Elements from each buffer's start to the last one that the move touches.
  [[nodiscard]] int64_t input_reach() const;
  [[nodiscard]] int64_t output_reach() const;
};

// Without padding.
CopyAxis plain_axis(int64_t size, int64_t from_step, int64_t to_step);

OuterAxes outer_axes_of(const Move& move, const std::vector<CopyAxis>& axes);

// It takes any move.
void add_rows(Plan& plan, const Move& move, const DeviceInfo& device);

// For a move without padding. Nothing where it is no transposition, or rows serve it better.
std::optional<Launch> transposing_launch(const Move& move, const DeviceInfo& device);

}  // namespace convrun::primitives

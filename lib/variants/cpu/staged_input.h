#pragma once

#include <vector>

#include "variants/cpu/terms.h"

namespace convrun {

// Some pixels of a pass, and the rows of the staged input that they read.
struct Slab {
  int64_t first_pixel, end_pixel;
  int64_t first_row, end_row;
};

// A convolution's input as the cells of its terms, with the padding that any of its passes reads.
// Rows are counted through the whole batch.
class StagedInput {
 public:
  // A slab has up to `most_bytes`, or twice the rows that a window spans if that is more.
  StagedInput(ConvolutionFrame& frame, Program program, Terms terms, int64_t most_bytes);

  // The pass's geometry on the staged tensor.
  [[nodiscard]] Geometry seen_by(const Pass& pass) const;
  [[nodiscard]] std::vector<Slab> slabs_of(const Geometry& seen) const;
  // Adds the launch that puts the slab in buffer(), unless it is there. Returns the number of
  // elements before it.
  int64_t stage(const Slab& slab);
  [[nodiscard]] BufferRef buffer() const { return buffer_; }
  // Whether buffer() is the input itself, and lacks padding that windows read.
  [[nodiscard]] bool meets_padding() const { return meets_padding_; }
  // As it was given, with an index that spans the staged tensor.
  [[nodiscard]] const Program& program() const { return program_; }

 private:
  ConvolutionFrame& frame_;
  Program program_;
  Geometry geometry_;  // of a convolution of one tap, whose output is the staged tensor
  int64_t rows_, row_length_;
  int64_t most_rows_;
  BufferRef buffer_;
  bool is_in_place_ = false;
  bool meets_padding_ = false;
  bool is_whole_in_buffer_ = false;
};

// In elements: the whole staged tensor, and at least the rows that a window spans.
struct StagedSize {
  double whole, window_rows;
};
StagedSize staged_size(const Layer& layer);

}  // namespace convrun

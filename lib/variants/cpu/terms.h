#pragma once

// The host's half of kernels/cpu/products.cl: a window's terms, and the weights that meet them.

#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun {

enum class Terms { one_float = 1, two_shorts, four_bytes };

// The quickest that the device has for bytes, and for a layer. The second may read the weights.
Terms byte_terms(const DeviceInfo& device);
Terms terms_for(const Layer& layer, const DeviceInfo& device);

void define_terms(Program& program, Terms terms, const DeviceInfo& device);

// Of the staged input.
constexpr DType cell_type(Terms terms) {
  return terms == Terms::one_float    ? DType::float32
         : terms == Terms::two_shorts ? DType::int16
                                      : DType::uint8;
}
constexpr int64_t cells_in_term(Terms terms) { return 4 / size_of(cell_type(terms)); }

// As the kernel's.
struct Run {
  int32_t offset = 0;
  int32_t terms = 0;
  int32_t carries = 0;
  int32_t tap_mask = 0;
};

// Taps that touch in memory share a run, unless it `meets_padding`. Its last term may reach past
// it, with zero weights.
struct WindowTerms {
  std::vector<Run> runs;
  // For each cell of each term, the place of its weight among a channel's, or -1.
  std::vector<int32_t> weights;
};
WindowTerms window_terms(const Layer& layer, const Geometry& seen, const std::vector<Tap>& taps,
                         Terms terms, bool meets_padding);

struct PackedTerms {
  Tensor weights;
  std::vector<int64_t> corrections;  // to each column's sums, for the input's zero point
};
// In blocks of `block` channels, but for a group's last, which is padded only to whole `lanes`.
// Narrow weights keep the input's width, after a row of their zero points.
PackedTerms packed_terms(const Layer& layer, const WindowTerms& window, Terms terms, int64_t block,
                         int64_t lanes, bool is_narrow);

}  // namespace convrun

#pragma once

// A layer as one launch of kernels/nvidia/wgmma sees it, before any tile is chosen.

#include <array>
#include <vector>

#include "variants/common/passes.h"
#include "variants/common/prologue.h"

namespace convrun::wgmma {

inline constexpr int64_t kBlockRows = 64;  // of one wgmma, and so of one warpgroup
inline constexpr int64_t kWarpgroup = 128;
inline constexpr int64_t kStepBytes = 32;  // of K, in one wgmma
// What wgmma reads of a row at a time, and what all the copy engine's addresses are multiples of.
inline constexpr int64_t kPieceBytes = 16;
inline constexpr int64_t kPlaneBoxPixels = 64;

enum class Form {
  plain,
  thin_input,  // a cell is the run of inputs under one row of the kernel
  thin_output  // a row of the kernel is folded into wgmma's 64 rows
};

// How patches come in, and how results go out. convolution.cl lists both in this order.
enum class Feed { boxes, pieces, planes, runs, dense_runs, plane_boxes };
enum class Store { boxes, pixels, planes, direct, folded, dense };

// Where a launch finds a tensor's elements. All but the first count in elements.
struct Layout {
  int64_t element_bytes = 0;  // 0 where there is no such tensor
  int64_t offset = 0;
  int64_t channel_stride = 1;
  std::array<int64_t, 4> strides{};     // along x, y, z and the images
  std::vector<int64_t> pass_starts{0};  // from the offset

  // The longest vector, of `run` elements or a part of them, that every pixel starts on.
  [[nodiscard]] int64_t pixel_alignment(int64_t run) const;
  // The same for a vector of pixels, where channels are first.
  [[nodiscard]] int64_t row_alignment(int64_t run) const;
};

// Pointwise axes are joined as far as the tensors allow, and images take the place of an idle axis.
// The layouts stand for the geometry's `first`, `step` and `extent`.
struct Problem {
  Form form = Form::plain;
  Geometry geometry{};
  int64_t images = 1;
  Layout input, output, operand;
  int64_t weight_planes = 1;
  int64_t terms = 1;         // of a sum, without the zeros between merged groups
  int64_t spared_bytes = 0;  // of local memory, which then serve as L1 cache
  bool repairs = false;
  Prologue prologue = NO_PROLOGUE;
  Feed feed = Feed::boxes;
  Store store = Store::boxes;  // a tiling may turn `pixels` into `dense`

  // Those that differ only in where their outputs go share a launch, as if they were more channels.
  [[nodiscard]] int64_t passes() const { return std::ssize(output.pass_starts); }
  // A float32 is three bfloat16 parts.
  [[nodiscard]] bool splits() const { return input.element_bytes == 4; }
  [[nodiscard]] int64_t parts() const { return splits() ? 3 : 1; }
  [[nodiscard]] int64_t part_bytes() const { return splits() ? 2 : input.element_bytes; }
  // All that cells hold of one pixel, or of one run, in each part.
  [[nodiscard]] int64_t needed_bytes() const {
    return geometry.group_inputs * part_bytes() * (form == Form::thin_input ? geometry.x.taps : 1);
  }
  // Otherwise the copy engine brings the patches.
  [[nodiscard]] bool gathers() const { return feed != Feed::boxes && feed != Feed::plane_boxes; }
  // Whether one box can hold several chunks of channels, along the axis of the images.
  [[nodiscard]] bool stacks_chunks() const;
  // Whether its patches are as kernels/nvidia/wgmma/rewrite.cl needs them.
  [[nodiscard]] bool can_rewrite_patches() const;
  [[nodiscard]] bool loads_operand_boxes() const;
  // Whether the whole output is one run of bytes, which starts on a piece.
  [[nodiscard]] bool has_dense_output() const;
  // In each store of Store::pixels, Store::planes and Store::direct.
  [[nodiscard]] int64_t store_elements() const;
};

// One for each launch. They take the passes in order. `layer` is as a frame's kernels see it.
std::vector<Problem> problems_of(Form form, const Layer& layer, const std::vector<Pass>& passes,
                                 int64_t weight_planes);

// Where windows tile the input, as a patch embedding's do: the same layer, with the pixels under a
// row of the kernel as one pixel's channels. Other layers stay as they are.
Layer with_joined_windows(Layer layer);

// Whether some output reads a cell outside the input.
bool reads_padding(const Geometry& geometry);

}  // namespace convrun::wgmma

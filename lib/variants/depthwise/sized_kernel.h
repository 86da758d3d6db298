#pragma once

// What the depthwise kernels share that are compiled for one layer's sizes.

#include <optional>
#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun::depthwise {

// Whether the input and the output both have their channels first. Kernels then take each
// channel's plane as an image.
bool is_planar(const Layer& layer);
ChannelPacking packing_of(const Layer& layer);

class SizedVariant : public FramedVariant {
 public:
  [[nodiscard]] bool takes_epilogue(const Layer& layer) const override;
  [[nodiscard]] bool takes_views(const Layer& layer) const override;

 protected:
  // Why it is no forward layer whose outputs 32 bits count, and whose groups have as many outputs
  // as inputs: a number that divides `most`.
  [[nodiscard]] static Objection needs_small_groups(const Layer& layer, int64_t most);
};

// With the layer's sizes, and its tensors' pitches and starts in units of so many elements.
Program sized_program(const ConvolutionFrame& frame, const std::string& file, int64_t lanes,
                      int64_t unit, const DeviceInfo& device);

// The widths of vector that the layer's channels fill, up to `most` lanes.
std::vector<int64_t> lane_choices(const Layer& layer, int64_t most);

// Each size of tile, up to `most`, that cuts the extent into nearly equal parts.
std::vector<int64_t> even_parts(int64_t extent, int64_t most);

// What one work-item of a tiling does.
struct ItemWork {
  int64_t registers = 0;
  int64_t instructions = 0;
  int64_t bytes = 0;  // that it moves to and from the shared cache
  double waits = 0;   // for memory, one after another
  int64_t loads = 0, stores = 0;
  int64_t rows = 0, columns = 0;  // of its outputs
};

// Instructions for one output's epilogue and its share of the store.
int64_t finishing_instructions(const Layer& layer);

// The warps that each of a GPU's schedulers gets, and the rounds in which its registers hold them.
struct Residence {
  int64_t warps, rounds;
};
// Nothing if work-items with so many registers would spill them.
std::optional<Residence> residence_of(int64_t items, int64_t registers, const DeviceInfo& device);

// The time of a whole plan with so many work-items, or nothing if they would spill registers.
std::optional<double> tiling_us(const Layer& layer, int64_t items, const ItemWork& work,
                                const DeviceInfo& device);

}  // namespace convrun::depthwise

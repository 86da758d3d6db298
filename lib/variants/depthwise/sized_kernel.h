#pragma once

// What the depthwise kernels share that are compiled for one layer's sizes.

#include <optional>
#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun::depthwise {

class SizedVariant : public FramedVariant {
 public:
  [[nodiscard]] bool takes_views(const Layer& layer) const override;

 protected:
  // Why it is no forward layer with one input and one output in each group, which 32 bits count.
  [[nodiscard]] static Objection needs_plain_depthwise(const Layer& layer);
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
};

// Instructions for one output's epilogue and its share of the store.
int64_t finishing_instructions(const Layer& layer);

// The time of a whole plan with so many work-items, or nothing if they would spill registers.
std::optional<double> tiling_us(const Layer& layer, int64_t items, const ItemWork& work,
                                const DeviceInfo& device);

}  // namespace convrun::depthwise

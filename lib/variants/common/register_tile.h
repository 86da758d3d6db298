#pragma once

// What the variants share whose work-items keep a tile of pixels by vectors of channels to
// themselves.

#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun {

// A float holds the sum of this many products of bytes exactly: 258 * 255 * 255 < 2^24.
inline constexpr int64_t kExactByteProducts = 258;

Tuning register_tile(int64_t pixels, int64_t vectors, int64_t lanes);

// With PIXELS and VECTORS defined.
Program register_tile_program(const ConvolutionFrame& frame, const std::string& file,
                              const Tuning& tile);

// [block][tap][input][channel of the block], where `order` lists the blocks' channels.
Tensor blocked_weights(const ConvolutionFrame& frame, const Pass& pass,
                       const std::vector<int64_t>& order, int64_t block, DType dtype);

// Of the vectors that a CPU's kernels take by default.
inline int64_t cpu_lanes(const DeviceInfo& device) { return device.float_lanes >= 16 ? 16 : 8; }

Objection needs_cpu(const DeviceInfo& device);

}  // namespace convrun

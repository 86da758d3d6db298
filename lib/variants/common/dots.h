#pragma once

// Sums of bytes by dot products of four, as add_dot() in kernels/common/bytes.cl makes them.

#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun {

bool has_dot_product(const DeviceInfo& device);

// Defines DOTS, and what turns on the device's own instruction. Without one, dots are spelt out.
void define_dots(Program& program, bool dots, const DeviceInfo& device);

// Whether a group's inputs are whole words, and its weights fit signed bytes.
bool suits_channel_dots(const Layer& layer);

// With dots, a term of a sum is four channels.
Geometry in_terms(Geometry geometry, bool dots);

// [block][term][channel of the block], of floats or, with dots, of four bytes.
Tensor weights_in_terms(const ConvolutionFrame& frame, const Pass& pass,
                        const std::vector<int64_t>& order, int64_t block, int64_t terms, bool dots);

// For a kernel that makes bytes signed, and leaves their zero point to the bias.
PlacedEpilogue place_for_signed_bytes(ConvolutionFrame& frame, const Pass& pass,
                                      const std::vector<int64_t>& order);

}  // namespace convrun

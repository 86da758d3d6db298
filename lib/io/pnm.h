#pragma once

// PGM and PPM, binary or plain. stb_image has no plain ones, fills in what a cut file lacks, and in
// some versions leaves 16-bit samples byte-swapped.

#include <string_view>

#include "core/tensor.h"

namespace convrun {

// The samples as they are, [height, width, channels]: uint8, or int32 where they may pass 255.
Tensor decode_pnm(std::string_view file);

}  // namespace convrun

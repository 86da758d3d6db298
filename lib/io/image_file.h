#pragma once

#include "core/tensor.h"
#include "io/files.h"

namespace convrun {

// By its first bytes, or else by its name. A raw file may start with anything, and is none.
bool is_image_file(const Path& path);

// Upright pixels as [height, width, channels]: uint8, or int32 for a 16-bit file.
Tensor read_image_file(const Path& path);

// Takes uint8 [height, width, channels].
void write_png(const Path& path, const Tensor& pixels);

}  // namespace convrun

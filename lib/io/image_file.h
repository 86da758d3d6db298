#pragma once

#include "core/tensor.h"
#include "io/files.h"

namespace convrun {

// By its first bytes, or else by its name. A raw file may start with anything, and is none.
bool is_image_file(const Path& path);
bool has_image_extension(const Path& path);

// Upright pixels as [height, width, channels]: uint8, or int32 for a 16-bit file.
Tensor read_image_file(const Path& path);

// These take uint8 [height, width, channels]. The comment stands near the file's start.
std::string encode_png(const Tensor& pixels);
void write_png(const Path& path, const Tensor& pixels, const std::string& comment = {});

}  // namespace convrun

#pragma once

#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace convrun {

enum class ImageFormat { png, jpeg, bmp, pnm, foreign, unknown };

// By its first 12 bytes.
ImageFormat image_format_of(std::string_view file);
// Such as "WebP", for the foreign format.
std::string_view foreign_format_name(std::string_view file);

Error undecodable(std::string_view reason);

// Throws past the limit of 2^28 pixels.
void check_pixel_count(int64_t width, int64_t height);

}  // namespace convrun

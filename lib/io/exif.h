#pragma once

#include <string_view>

namespace convrun {

// The EXIF orientation of a JPEG or PNG file, 1 to 8. It is 1, upright, where the file has none
// or a damaged one.
int exif_orientation(std::string_view file);

}  // namespace convrun

#pragma once

#include <string_view>

namespace convrun {

// The orientation in EXIF data, 1 to 8. It is 1, upright, where the data is absent or damaged.
int exif_orientation(std::string_view tiff);

// The EXIF data among the segments that start a JPEG file, and what follows it.
std::string_view exif_of_jpeg(std::string_view header);

}  // namespace convrun

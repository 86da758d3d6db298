#pragma once

// What stb_image passes over in a PNG file.

#include <string_view>

namespace convrun {

struct PngExtras {
  int channels = 0;       // without the one that stb_image adds for a transparent colour
  std::string_view exif;  // within the file
};

// Refuses a file that is past the limit, too short for its pixels, or fails a checksum.
PngExtras check_png_chunks(std::string_view file);

}  // namespace convrun

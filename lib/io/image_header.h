#pragma once

// What an image file says of itself, read before any decoder is trusted with it.

#include <cstdint>
#include <string_view>

namespace convrun {

enum class ImageFormat { png, jpeg, bmp, pnm, foreign, unknown };

// By its first 12 bytes.
ImageFormat image_format_of(std::string_view file);
// Such as "WebP", for the foreign format.
std::string_view foreign_format_name(std::string_view file);

struct ImageHeader {
  int64_t width = 0;
  int64_t height = 0;
  int channels = 0;  // of a PNG file, with a palette as RGB; 0 for other formats
  // Whether the file is too short for its pixels. stb_image would allocate them all, and in JPEG
  // and BMP fill in what is missing.
  bool is_cut_short = false;
  std::string_view exif;  // the TIFF structure, within the file
};

// Of a PNG, JPEG or BMP file. Fields that a damaged file lacks are 0.
ImageHeader read_image_header(std::string_view file);

// CRC-32.
uint32_t png_checksum(std::string_view bytes);
// Only PNG has them, and stb_image does not look at them.
bool fails_its_checksums(std::string_view file);

// Throws past the limit of 2^28 pixels.
void check_pixel_count(int64_t width, int64_t height);

}  // namespace convrun

#include "io/png_chunks.h"

#include <zlib.h>

#include "io/binary_fields.h"
#include "io/image_format.h"

namespace convrun {

PngExtras check_png_chunks(std::string_view file) {
  constexpr double kDeflateBestRatio = 1032;
  constexpr size_t kPalette = 1;
  constexpr size_t kColour = 2;
  constexpr size_t kAlpha = 4;
  PngExtras extras;
  double missing_bytes = 0;
  bool is_damaged = false;
  std::string_view type;
  // A chunk is the length of its data, its type, the data, and a checksum of those two.
  for (size_t at = 8; at < file.size() && type != "IEND"; at += 12 + number_at(file, at, 4)) {
    const std::string_view summed = slice_at(file, at + 4, 4 + number_at(file, at, 4));
    const std::string_view data = slice_at(summed, 4);
    type = summed.substr(0, 4);
    if (type == "IHDR") {
      // stbi_info() does not tell the size of an image that is too large for it.
      const auto width = static_cast<int64_t>(number_at(data, 0, 4));
      const auto height = static_cast<int64_t>(number_at(data, 4, 4));
      check_pixel_count(width, height);
      const size_t kind = number_at(data, 9, 1);
      extras.channels = ((kind & kColour) != 0 ? 3 : 1) + ((kind & kAlpha) != 0 ? 1 : 0);
      const size_t bits = number_at(data, 8, 1) * ((kind & kPalette) != 0 ? 1 : extras.channels);
      missing_bytes = static_cast<double>(width * height * bits) / 8;
    }
    if (type == "eXIf") extras.exif = data;
    if (type == "IDAT") missing_bytes -= static_cast<double>(data.size()) * kDeflateBestRatio;
    if (type == "IHDR" || type == "PLTE" || type == "IDAT") {
      const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(summed.data()), summed.size());
      is_damaged = is_damaged || sum != number_at(file, at + 4 + summed.size(), 4);
    }
  }
  if (type != "IEND" || missing_bytes > 0) throw undecodable("it is cut short");
  if (is_damaged) throw undecodable("a checksum shows damage");
  return extras;
}

}  // namespace convrun

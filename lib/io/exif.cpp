#include "io/exif.h"

#include <algorithm>
#include <cstdint>

namespace convrun {
namespace {

// Bytes past the end read as 0, which no field here takes for a value.
size_t number(std::string_view bytes, size_t at, size_t width, bool big_endian = true) {
  if (at + width > bytes.size()) return 0;
  size_t value = 0;
  for (size_t i = 0; i < width; ++i) {
    value = value << 8U | static_cast<uint8_t>(bytes[at + (big_endian ? i : width - 1 - i)]);
  }
  return value;
}

std::string_view slice(std::string_view bytes, size_t at, size_t length) {
  return bytes.substr(std::min(at, bytes.size()), length);
}

std::string_view jpeg_exif(std::string_view file) {
  constexpr size_t kApp1 = 0xFFE1;
  constexpr size_t kStartOfScan = 0xFFDA;
  constexpr std::string_view kSignature("Exif\0\0", 6);
  for (size_t at = 2; number(file, at, 1) == 0xFF && number(file, at, 2) != kStartOfScan;) {
    if (number(file, at, 2) == 0xFFFF) {  // a fill byte
      ++at;
      continue;
    }
    const size_t length = number(file, at + 2, 2);
    const std::string_view segment = slice(file, at + 4, length - 2);
    if (number(file, at, 2) == kApp1 && segment.starts_with(kSignature)) {
      return segment.substr(kSignature.size());
    }
    at += 2 + length;
  }
  return {};
}

std::string_view png_exif(std::string_view file) {
  for (size_t at = 8; at < file.size(); at += 12 + number(file, at, 4)) {
    if (slice(file, at + 4, 4) == "eXIf") return slice(file, at + 8, number(file, at, 4));
  }
  return {};
}

}  // namespace

int exif_orientation(std::string_view file) {
  constexpr size_t kOrientationTag = 0x0112;
  constexpr size_t kEntryLength = 12;
  const std::string_view tiff = file.starts_with("\xFF\xD8")  ? jpeg_exif(file)
                                : file.starts_with("\x89PNG") ? png_exif(file)
                                                              : std::string_view();
  const bool big_endian = tiff.starts_with("MM");
  const size_t directory = number(tiff, 4, 4, big_endian);
  for (size_t i = 0; i < number(tiff, directory, 2, big_endian); ++i) {
    const size_t entry = directory + 2 + i * kEntryLength;
    if (number(tiff, entry, 2, big_endian) != kOrientationTag) continue;
    const size_t orientation = number(tiff, entry + 8, 2, big_endian);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace convrun

#include "io/exif.h"

#include "io/binary_fields.h"

namespace convrun {

int exif_orientation(std::string_view tiff) {
  constexpr size_t kOrientationTag = 0x0112;
  constexpr size_t kEntryLength = 12;
  const std::endian order = tiff.starts_with("MM") ? std::endian::big : std::endian::little;
  const size_t directory = number_at(tiff, 4, 4, order);
  for (size_t i = 0; i < number_at(tiff, directory, 2, order); ++i) {
    const size_t entry = directory + 2 + i * kEntryLength;
    if (number_at(tiff, entry, 2, order) != kOrientationTag) continue;
    const size_t orientation = number_at(tiff, entry + 8, 2, order);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace convrun

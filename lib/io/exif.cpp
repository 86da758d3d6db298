#include "io/exif.h"

#include <libexif/exif-data.h>

#include <memory>
#include <new>
#include <string>

namespace convrun {
namespace {

constexpr std::string_view kExifSignature("Exif\0\0", 6);

}  // namespace

int exif_orientation(std::string_view tiff) {
  constexpr size_t kLongestSegment = 0xFFFF;  // libexif reads no further
  const std::string segment = std::string(kExifSignature).append(tiff.substr(0, kLongestSegment));
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(segment.data()),
                              segment.size()),
      exif_data_unref);
  if (!exif) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < sizeof(ExifShort)) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

// libexif's own search gives up at a comment.
std::string_view exif_of_jpeg(std::string_view header) {
  const size_t at = header.find(kExifSignature);
  return at == std::string_view::npos ? "" : header.substr(at + kExifSignature.size());
}

}  // namespace convrun

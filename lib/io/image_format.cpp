#include "io/image_format.h"

#include "core/text.h"
#include "io/binary_fields.h"

namespace convrun {

std::string_view foreign_format_name(std::string_view file) {
  using namespace std::string_view_literals;
  if (file.starts_with("GIF8")) return "GIF";
  if (file.starts_with("II*\0"sv) || file.starts_with("MM\0*"sv)) return "TIFF";
  if (file.starts_with("RIFF") && slice_at(file, 8, 4) == "WEBP") return "WebP";
  if (slice_at(file, 4, 7) == "ftypavi") return "AVIF";
  if (slice_at(file, 4, 7) == "ftyphei" || slice_at(file, 4, 7) == "ftypmif") return "HEIF";
  return {};
}

ImageFormat image_format_of(std::string_view file) {
  if (file.starts_with("\x89PNG")) return ImageFormat::png;
  if (file.starts_with("\xFF\xD8\xFF")) return ImageFormat::jpeg;
  if (file.starts_with("BM")) return ImageFormat::bmp;
  for (const std::string_view magic : {"P2", "P3", "P5", "P6"}) {
    if (file.starts_with(magic)) return ImageFormat::pnm;
  }
  return foreign_format_name(file).empty() ? ImageFormat::unknown : ImageFormat::foreign;
}

Error undecodable(std::string_view reason) {
  return Error(formatted("is not a readable image ({})", reason),
               "Save it again as PNG, JPEG, BMP, PPM or PGM.");
}

void check_pixel_count(int64_t width, int64_t height) {
  if (static_cast<double>(width) * static_cast<double>(height) <= 0x1p28) return;
  throw Error(formatted("{}x{} pixels are more than the limit of 2^28", width, height),
              "Use a smaller image, or an .npy file.");
}

}  // namespace convrun

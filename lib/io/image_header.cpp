#include "io/image_header.h"

#include <array>
#include <cstdlib>

#include "core/error.h"
#include "core/integers.h"
#include "core/text.h"
#include "io/binary_fields.h"

namespace convrun {
namespace {

int64_t field(std::string_view file, size_t at, size_t width,
              std::endian order = std::endian::big) {
  return static_cast<int64_t>(number_at(file, at, width, order));
}

double pixels_of(const ImageHeader& header) {
  return static_cast<double>(header.width) * static_cast<double>(header.height);
}

struct PngChunk {
  std::string_view type, data;
  std::string_view summed;  // both
  size_t checksum;
};

// Up to the end chunk, or else the end of the file.
template <typename Visit>
void visit_png_chunks(std::string_view file, const Visit& visit) {
  for (size_t at = 8; at < file.size(); at += 12 + number_at(file, at, 4)) {
    const size_t length = number_at(file, at, 4);
    const std::string_view summed = slice_at(file, at + 4, 4 + length);
    visit(PngChunk{summed.substr(0, 4), slice_at(summed, 4), summed,
                   number_at(file, at + 8 + length, 4)});
    if (summed.starts_with("IEND")) return;
  }
}

ImageHeader png_header(std::string_view file) {
  constexpr double kDeflateBestRatio = 1032;
  constexpr std::array kSamplesByColourType{1, 1, 3, 1, 2, 1, 4};
  ImageHeader header;
  double compressed = 0;
  double pixel_bits = 0;
  bool has_end = false;
  visit_png_chunks(file, [&](const PngChunk& chunk) {
    const std::string_view type = chunk.type;
    const std::string_view data = chunk.data;
    if (type == "IHDR") {
      const size_t colour_type = number_at(data, 9, 1) % kSamplesByColourType.size();
      const int samples = kSamplesByColourType[colour_type];
      header = {field(data, 0, 4), field(data, 4, 4), colour_type == 3 ? 3 : samples, false, {}};
      pixel_bits = static_cast<double>(field(data, 8, 1) * samples);
    }
    if (type == "eXIf") header.exif = data;
    if (type == "IDAT") compressed += static_cast<double>(data.size());
    has_end = type == "IEND";
  });
  header.is_cut_short =
      !has_end || compressed * kDeflateBestRatio < pixels_of(header) * pixel_bits / 8;
  return header;
}

ImageHeader jpeg_header(std::string_view file) {
  constexpr size_t kApp1 = 0xE1;
  constexpr size_t kStartOfScan = 0xDA;
  constexpr std::string_view kExifSignature("Exif\0\0", 6);
  // An 8x8 block takes a bit at least. This leaves room for any subsampling.
  constexpr double kMostPixelsPerByte = 1024;
  ImageHeader header;
  size_t at = 2;
  // A segment is 0xFF, its marker, a length that counts itself, and its data.
  for (; at < file.size(); ++at) {
    const size_t marker = number_at(file, at + 1, 1);
    if (number_at(file, at, 1) != 0xFF || marker == 0xFF) continue;  // filling
    if (marker == kStartOfScan) break;
    const size_t length = std::max<size_t>(number_at(file, at + 2, 2), 2);
    const std::string_view data = slice_at(file, at + 4, length - 2);
    const bool starts_frame = marker >> 4U == 0xC && (marker == 0xC0 || marker % 4 != 0);
    if (starts_frame) {
      header.height = field(data, 1, 2);
      header.width = field(data, 3, 2);
    }
    if (marker == kApp1 && data.starts_with(kExifSignature) && header.exif.empty()) {
      header.exif = data.substr(kExifSignature.size());
    }
    at += 1 + length;
  }
  const size_t scans_length = slice_at(file, at).find("\xFF\xD9");
  header.is_cut_short = scans_length == std::string_view::npos ||
                        static_cast<double>(scans_length) * kMostPixelsPerByte < pixels_of(header);
  return header;
}

ImageHeader bmp_header(std::string_view file) {
  const auto little = [file](size_t at, size_t width) {
    return field(file, at, width, std::endian::little);
  };
  const bool is_os2 = little(14, 4) == 12;
  ImageHeader header;
  header.width = little(18, is_os2 ? 2 : 4);
  // A file that is stored from the top down states a negative height.
  header.height = is_os2 ? little(20, 2) : std::abs(int64_t{wrap32(little(22, 4))});
  const int64_t row_bits = header.width * little(is_os2 ? 24 : 28, 2);
  const int64_t compression = is_os2 ? 0 : little(30, 4);
  const bool has_plain_rows = compression == 0 || compression == 3;
  // All rows but the last must have their padding.
  const double end =
      static_cast<double>(little(10, 4) + ceil_div(row_bits, 8)) +
      static_cast<double>(header.height - 1) * static_cast<double>(ceil_div(row_bits, 32) * 4);
  header.is_cut_short = has_plain_rows && static_cast<double>(file.size()) < end;
  return header;
}

}  // namespace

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

ImageHeader read_image_header(std::string_view file) {
  switch (image_format_of(file)) {
    case ImageFormat::png: return png_header(file);
    case ImageFormat::jpeg: return jpeg_header(file);
    case ImageFormat::bmp: return bmp_header(file);
    default: return {};
  }
}

uint32_t png_checksum(std::string_view bytes) {
  static const std::array<uint32_t, 256> table = [] {
    std::array<uint32_t, 256> remainders{};
    for (uint32_t byte = 0; byte < remainders.size(); ++byte) {
      uint32_t& rest = remainders[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest & 1U) * 0xEDB88320U ^ rest >> 1U;
    }
    return remainders;
  }();
  uint32_t sum = UINT32_MAX;
  for (const char byte : bytes) sum = table[(sum ^ static_cast<uint8_t>(byte)) & 0xFFU] ^ sum >> 8U;
  return ~sum;
}

bool fails_its_checksums(std::string_view file) {
  if (image_format_of(file) != ImageFormat::png) return false;
  bool fails = false;
  visit_png_chunks(file, [&](const PngChunk& chunk) {
    const bool bears_on_pixels =
        chunk.type == "IHDR" || chunk.type == "PLTE" || chunk.type == "IDAT";
    fails = fails || (bears_on_pixels && png_checksum(chunk.summed) != chunk.checksum);
  });
  return fails;
}

void check_pixel_count(int64_t width, int64_t height) {
  if (static_cast<double>(width) * static_cast<double>(height) <= 0x1p28) return;
  throw Error(formatted("{}x{} pixels are more than the limit of 2^28", width, height),
              "Use a smaller image, or an .npy file.");
}

}  // namespace convrun

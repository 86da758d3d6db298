#include "io/jpeg_tables.h"

#include "io/image_format.h"

namespace convrun {
namespace {

// As stb_image gives them: zeros follow the file's end.
size_t jpeg_byte(std::string_view file, size_t place) {
  return place < file.size() ? static_cast<unsigned char>(file[place]) : 0;
}

// Each table is its number, its counts of codes for each length, and a byte for each code.
void check_huffman_segment(std::string_view file, size_t place, size_t end) {
  constexpr size_t kLengths = 16;
  constexpr size_t kMostCodes = 256;
  while (place < end) {
    size_t codes = 0;
    for (size_t length = 1; length <= kLengths; ++length) codes += jpeg_byte(file, place + length);
    if (codes > kMostCodes) throw undecodable("a damaged Huffman table");
    place += 1 + kLengths + codes;
  }
}

}  // namespace

void check_jpeg_tables(std::string_view file) {
  constexpr size_t kHuffmanTables = 0xC4;
  constexpr size_t kFirstRestart = 0xD0;
  constexpr size_t kEndOfImage = 0xD9;
  size_t place = 0;
  while ((place = file.find('\xFF', place)) != std::string_view::npos) {
    const size_t marker = jpeg_byte(file, ++place);
    if (marker == kEndOfImage) return;
    const bool has_no_segment =
        marker == 0 || marker == 0xFF || (marker >= kFirstRestart && marker < kEndOfImage);
    if (has_no_segment) continue;
    const size_t end = place + 1 + jpeg_byte(file, place + 1) * 256 + jpeg_byte(file, place + 2);
    if (marker == kHuffmanTables) check_huffman_segment(file, place + 3, end);
    place = end;
  }
}

}  // namespace convrun

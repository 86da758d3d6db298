#pragma once

#include <string_view>

namespace convrun {

// Refuses a Huffman table of over 256 codes, past which stb_image 2.27 writes out of bounds.
void check_jpeg_tables(std::string_view file);

}  // namespace convrun

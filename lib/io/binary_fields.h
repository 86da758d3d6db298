#pragma once

// Fields of a file's bytes, at places that the file itself gave.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

namespace convrun {

// An unsigned number of `width` bytes, or 0 past the end.
inline size_t number_at(std::string_view bytes, size_t at, size_t width,
                        std::endian order = std::endian::big) {
  if (at > bytes.size() || width > bytes.size() - at) return 0;
  size_t value = 0;
  for (size_t i = 0; i < width; ++i) {
    const size_t place = order == std::endian::big ? i : width - 1 - i;
    value = value << 8U | static_cast<uint8_t>(bytes[at + place]);
  }
  return value;
}

// As much of it as there is.
inline std::string_view slice_at(std::string_view bytes, size_t at,
                                 size_t length = std::string_view::npos) {
  return bytes.substr(std::min(at, bytes.size()), length);
}

}  // namespace convrun

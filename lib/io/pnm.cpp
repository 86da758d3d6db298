#include "io/pnm.h"

#include <algorithm>
#include <charconv>

#include "io/image_format.h"

namespace convrun {
namespace {

Error damaged_pnm(std::string_view reason) {
  return Error(formatted("is not a readable PGM or PPM image ({})", reason), "Save it again.");
}

// Takes the next number off the text, past blanks and comments.
int64_t take_number(std::string_view& text, IntegerRange allowed) {
  const auto skip_to = [&text](size_t at) { text.remove_prefix(std::min(at, text.size())); };
  constexpr std::string_view kBlanks = " \t\r\n\v\f";
  for (skip_to(text.find_first_not_of(kBlanks)); text.starts_with('#');
       skip_to(text.find_first_not_of(kBlanks))) {
    skip_to(text.find_first_of("\r\n"));
  }
  if (text.empty()) throw damaged_pnm("cut short");
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || allowed.clamp(number) != number) {
    throw damaged_pnm(formatted("a number from {} to {} is missing", allowed.low, allowed.high));
  }
  skip_to(end - text.data());
  return number;
}

}  // namespace

Tensor decode_pnm(std::string_view file) {
  const bool is_plain = file[1] <= '3';
  const int64_t channels = file[1] == '3' || file[1] == '6' ? 3 : 1;
  file.remove_prefix(2);
  const int64_t width = take_number(file, {1, INT32_MAX});
  const Shape shape{take_number(file, {1, INT32_MAX}), width, channels};
  check_pixel_count(width, shape[0]);
  const int64_t largest = take_number(file, {1, UINT16_MAX});
  const bool is_wide = largest > UINT8_MAX;
  // One blank ends the header, and one comes before each further plain sample.
  const int64_t least_bytes =
      is_plain ? 2 * element_count(shape) : 1 + element_count(shape) * (is_wide ? 2 : 1);
  if (std::ssize(file) < least_bytes) throw damaged_pnm("cut short");

  Tensor pixels(is_wide ? DType::int32 : DType::uint8, shape);
  const auto byte = [&file](int64_t at) { return static_cast<uint8_t>(file[1 + at]); };
  for (int64_t i = 0; i < pixels.size(); ++i) {
    if (is_plain) {
      pixels.set_integer(i, take_number(file, {0, largest}));
    } else {
      pixels.set_integer(i, is_wide ? 256 * byte(2 * i) + byte(2 * i + 1) : byte(i));
    }
  }
  return pixels;
}

}  // namespace convrun

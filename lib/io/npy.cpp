#include "io/npy.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/integers.h"
#include "io/binary_fields.h"

namespace convrun {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// The type for one of NumPy's codes: that very type, or the nearest where convrun lacks it.
std::optional<DType> dtype_for(std::string_view code) {
  const auto* own = std::ranges::find(kDTypes, code, &DTypeTraits::npy_code);
  if (own != kDTypes.end() && is_on_devices(own->dtype)) return own->dtype;
  if (code == "b1") return DType::uint8;
  if (code == "f8") return DType::float32;
  if (code == "u2" || code == "u4" || code == "i8" || code == "u8") return DType::int32;
  return std::nullopt;
}

struct Header {
  std::string code;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;

  [[nodiscard]] int width() const { return code[1] - '0'; }
};

Error damaged(const std::string& problem) {
  return Error(problem, "Save the array again with numpy.save.");
}

// What follows `key` and its colon in the header's Python dictionary.
std::string_view after_key(std::string_view text, std::string_view key) {
  const size_t colon = text.find(':', text.find(key));
  const size_t value = text.find_first_not_of(": ", colon);
  if (value == std::string_view::npos) throw damaged(formatted("its header has no {}", key));
  return text.substr(value);
}

Shape parse_shape(std::string_view text) {
  const size_t end = text.find(')');
  if (text[0] != '(' || end == std::string_view::npos) throw damaged("its shape is no tuple");
  Shape shape;
  for (const std::string& part : split(text.substr(1, end - 1), ',')) {
    const size_t first = part.find_first_not_of(' ');
    if (first == std::string::npos) continue;
    // Python 2 wrote large integers with an L.
    const char* last = &part[part.find_last_not_of(" L") + 1];
    int64_t size = 0;
    const auto parsed = std::from_chars(&part[first], std::max(last, &part[first]), size);
    if (parsed.ec != std::errc() || parsed.ptr != last)
      throw damaged("its shape is not whole numbers");
    shape.push_back(size);
  }
  return shape;
}

void parse_type(std::string_view text, Header& header) {
  const std::string remedy = "Save plain numbers, such as array.astype('float32').";
  if (text[0] == '[') throw Error("is a structured array", remedy);
  std::string_view code = text.substr(1, text.find(text[0], 1) - 1);
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) throw Error("is an array of Python objects", remedy);
  if (!dtype_for(code)) {
    throw Error(formatted("has elements of NumPy type '{}'", code.substr(0, 20)), remedy);
  }
  header.code = code;
}

Header read_header(InputFile& file) {
  constexpr uint64_t kMaxHeader = 1U << 20U;
  const Bytes start = file.read(kMagic.size() + 2);
  if (as_text(start).starts_with("PK")) {
    throw Error("is an .npz or zip archive", "Unzip it, and name one of the .npy files inside.");
  }
  if (as_text(start) == "version ") {
    throw Error("is not an .npy file, and looks like a Git LFS pointer", "Run git lfs pull.");
  }
  if (start.size() < kMagic.size() + 2 || !as_text(start).starts_with(kMagic)) {
    throw Error("is not an .npy file", "Save it with numpy.save, or call a headerless dump .bin.");
  }
  const int version = std::to_integer<int>(start[kMagic.size()]);
  if (version < 1 || version > 3) throw damaged(formatted("has .npy format version {}", version));
  const Bytes field = file.read(version == 1 ? 2 : 4);
  const uint64_t length = number_at(as_text(field), 0, field.size(), std::endian::little);
  const Bytes bytes = file.read(std::min(length, kMaxHeader));
  if (bytes.size() != length) throw damaged("its header is cut short");

  Header header;
  parse_type(after_key(as_text(bytes), "descr"), header);
  header.fortran_order = after_key(as_text(bytes), "fortran_order").starts_with("True");
  header.shape = parse_shape(after_key(as_text(bytes), "shape"));
  return header;
}

// For the types that convrun does not have.
Tensor narrow(const Header& header, std::span<const std::byte> data, DType dtype) {
  Tensor tensor(dtype, header.shape);
  const char kind = header.code[0];
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t bits =
        number_at(as_text(data), i * header.width(), header.width(), std::endian::little);
    const double value = kind == 'f'   ? std::bit_cast<double>(bits)
                         : kind == 'i' ? static_cast<double>(static_cast<int64_t>(bits))
                                       : static_cast<double>(bits);
    // A float may be rounded, but not to infinity.
    set_checked(tensor, i, value, kind == 'f' && !std::isinf(static_cast<float>(value)));
  }
  return tensor;
}

}  // namespace

Tensor read_npy(const Path& path, std::optional<DType> dtype, int64_t most_elements) {
  InputFile file(path);
  Header header = read_header(file);
  const uint64_t length = element_count(header.shape, most_elements) * header.width();
  const auto require_bytes = [&](uint64_t present) {
    if (present >= length) return;
    throw damaged(formatted("is cut short: the shape {} takes {} bytes, and {} are there",
                            to_string(header.shape), length, present));
  };
  require_bytes(file.bytes_left().value_or(length));
  Bytes data = file.read(length);
  require_bytes(data.size());
  if (header.big_endian) {
    for (auto at = data.begin(); at != data.end(); at += header.width()) {
      std::reverse(at, at + header.width());
    }
  }
  std::vector<size_t> order(header.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (header.fortran_order) {
    std::reverse(header.shape.begin(), header.shape.end());
    std::reverse(order.begin(), order.end());
  }
  const DType nearest = *dtype_for(header.code);
  const DType wanted = dtype.value_or(nearest);
  if (traits_of(nearest).npy_code != header.code)
    return narrow(header, data, wanted).transposed(order);
  return Tensor(nearest, header.shape, std::move(data)).transposed(order).converted(wanted);
}

void write_npy(const Path& path, const Tensor& tensor) {
  std::string text =
      formatted("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                is_8bit(tensor.dtype()) ? '|' : '<', traits_of(tensor.dtype()).npy_code,
                join(tensor.shape()), tensor.shape().size() == 1 ? "," : "");
  constexpr int64_t kPrefixLength = 10;
  const int64_t length = round_up(kPrefixLength + std::ssize(text) + 1, 64) - kPrefixLength;
  text.resize(length - 1, ' ');
  const std::string header = std::string(kMagic) + '\1' + '\0' + static_cast<char>(length % 256) +
                             static_cast<char>(length / 256) + text + '\n';
  write_file(path, {std::as_bytes(std::span(header)), tensor.bytes()});
}

}  // namespace convrun

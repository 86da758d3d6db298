#include "io/npy.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/integers.h"
#include "io/binary_fields.h"

namespace convrun {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Header : StoredTensor {
  bool big_endian = false;
  bool fortran_order = false;
  uint64_t length = 0;  // its own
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

Header read_header(const std::function<Bytes(uint64_t)>& read) {
  constexpr uint64_t kMaxHeader = 1U << 20U;
  const Bytes start = read(kMagic.size() + 2);
  if (as_text(start).starts_with("PK")) {
    throw Error("is an .npz or zip archive", "Give it the extension .npz.");
  }
  if (as_text(start) == "version ") {
    throw Error("is not an .npy file, and looks like a Git LFS pointer", "Run git lfs pull.");
  }
  if (start.size() < kMagic.size() + 2 || !as_text(start).starts_with(kMagic)) {
    throw Error("is not an .npy file", "Save it with numpy.save, or call a headerless dump .bin.");
  }
  const int version = std::to_integer<int>(start[kMagic.size()]);
  if (version < 1 || version > 3) throw damaged(formatted("has .npy format version {}", version));
  const Bytes field = read(version == 1 ? 2 : 4);
  const uint64_t length = number_at(as_text(field), 0, field.size(), std::endian::little);
  const Bytes bytes = read(std::min(length, kMaxHeader));
  if (bytes.size() != length) throw damaged("its header is cut short");

  Header header;
  header.length = start.size() + field.size() + length;
  parse_type(after_key(as_text(bytes), "descr"), header);
  header.fortran_order = after_key(as_text(bytes), "fortran_order").starts_with("True");
  header.shape = parse_shape(after_key(as_text(bytes), "shape"));
  return header;
}

}  // namespace

Tensor read_npy(const Path& path, const TensorHint& hint) {
  InputFile file(path);
  return read_npy([&](uint64_t count) { return file.read(count); }, file.bytes_left(), hint);
}

Tensor read_npy(const std::function<Bytes(uint64_t)>& read, std::optional<uint64_t> size,
                const TensorHint& hint) {
  Header header = read_header(read);
  const uint64_t length = header.byte_count(hint);
  const auto require_bytes = [&](uint64_t present) {
    if (present >= length) return;
    throw damaged(formatted("is cut short: the shape {} takes {} bytes, and {} are there",
                            to_string(header.shape), length, present));
  };
  if (size) require_bytes(*size - std::min(*size, header.length));
  Bytes data = read(length);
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
  const Tensor tensor = header.decoded(std::move(data), hint);
  if (hint.remainder != nullptr && !hint.remainder->empty())
    *hint.remainder = hint.remainder->transposed(order);
  return tensor.transposed(order);
}

std::string npy_header(const Tensor& tensor) {
  std::string text =
      formatted("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                is_8bit(tensor.dtype()) ? '|' : '<', traits_of(tensor.dtype()).npy_code,
                join(tensor.shape()), tensor.shape().size() == 1 ? "," : "");
  constexpr int64_t kPrefixLength = 10;
  const int64_t length = round_up(kPrefixLength + std::ssize(text) + 1, 64) - kPrefixLength;
  text.resize(length - 1, ' ');
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(length % 256) +
         static_cast<char>(length / 256) + text + '\n';
}

void write_npy(const Path& path, const Tensor& tensor) {
  write_file(path, {as_bytes(npy_header(tensor)), tensor.bytes()});
}

}  // namespace convrun

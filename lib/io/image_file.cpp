#include "io/image_file.h"

#include <stb_image_write.h>
#include <zlib.h>

#include <algorithm>

#include "io/image_format.h"
#include "io/pnm.h"
#include "io/stb_decoder.h"
#include "io/tensor_file.h"

namespace convrun {
namespace {

constexpr uint64_t kMaxFileBytes = uint64_t{1} << 30U;

Tensor turn_upright(const Tensor& stored, int orientation) {
  if (orientation == 1) return stored;
  const Tensor source = orientation >= 5 ? stored.transposed({1, 0, 2}) : stored;
  const bool mirror_x = orientation % 4 >= 2;
  const bool mirror_y = orientation % 4 == 0 || orientation % 4 == 3;
  const int64_t height = source.shape()[0];
  const int64_t width = source.shape()[1];
  const int64_t channels = source.shape()[2];
  Tensor upright(source.dtype(), source.shape());
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const int64_t from = (mirror_y ? height - 1 - y : y) * width + (mirror_x ? width - 1 - x : x);
      for (int64_t c = 0; c < channels; ++c) {
        upright.set((y * width + x) * channels + c, source.at(from * channels + c));
      }
    }
  }
  return upright;
}

std::string comment_chunk(const std::string& comment) {
  const auto big_endian = [](uint64_t number) {
    std::string bytes;
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
    return bytes;
  };
  const std::string summed = std::string("tEXtComment") + '\0' + comment;
  return big_endian(summed.size() - 4) + summed +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(summed.data()), summed.size()));
}

}  // namespace

bool is_image_file(const Path& path) {
  if (is_raw_file(path)) return false;
  std::error_code code;
  // A pipe can be read only once.
  if (std::filesystem::is_regular_file(path, code)) {
    const Bytes start = InputFile(path).read(12);
    if (as_text(start).starts_with("\x93NUMPY")) return false;
    if (image_format_of(as_text(start)) != ImageFormat::unknown) return true;
  }
  return has_image_extension(path);
}

bool has_image_extension(const Path& path) {
  // With formats that convrun lacks, so that they are refused as images.
  const auto extensions = {".png", ".jpg",  ".jpeg", ".bmp",  ".ppm",  ".pgm", ".pnm",
                           ".gif", ".webp", ".tif",  ".tiff", ".heic", ".avif"};
  return std::find(extensions.begin(), extensions.end(), extension_of(path)) != extensions.end();
}

Tensor read_image_file(const Path& path) {
  const Bytes bytes = read_file(path, kMaxFileBytes);
  const std::string_view file = as_text(bytes);
  switch (image_format_of(file)) {
    case ImageFormat::unknown: throw undecodable("unknown format");
    case ImageFormat::foreign: throw undecodable(formatted("it is {}", foreign_format_name(file)));
    case ImageFormat::pnm: return decode_pnm(file);
    default: break;
  }
  const StoredImage image = decode_with_stb(file);
  return turn_upright(image.pixels, image.orientation);
}

std::string encode_png(const Tensor& pixels) {
  const Shape& shape = pixels.shape();
  std::string file;
  const auto append = [](void* context, void* data, int size) {
    static_cast<std::string*>(context)->append(static_cast<const char*>(data), size);
  };
  constexpr int64_t kMaxSamples = int64_t{1} << 28;  // stb counts bytes in an int
  if (pixels.size() > kMaxSamples ||
      stbi_write_png_to_func(append, &file, static_cast<int>(shape[1]), static_cast<int>(shape[0]),
                             static_cast<int>(shape[2]), pixels.bytes().data(), 0) == 0) {
    throw Error(formatted("a picture of {}x{} is too large", shape[1], shape[0]), "Write .npy.");
  }
  return file;
}

void write_png(const Path& path, const Tensor& pixels, const std::string& comment) {
  constexpr size_t kEndOfHeader = 33;
  std::string file;
  try {
    file = encode_png(pixels);
  } catch (const Error& error) {
    throw error.in(path.string());
  }
  if (!comment.empty()) file.insert(kEndOfHeader, comment_chunk(comment));
  write_file(path, file);
}

}  // namespace convrun

#include "io/image_file.h"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <memory>

#include "io/exif.h"
#include "io/pnm.h"

namespace convrun {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 28;
constexpr uint64_t kMaxFileBytes = uint64_t{1} << 30U;

Error undecodable(std::string_view reason) {
  return Error(formatted("is not a readable image ({})", reason),
               "Save it again as PNG, JPEG, BMP, PPM or PGM.");
}

// stb_image would fill in what is missing.
bool is_cut_bmp(std::string_view file) {
  if (!file.starts_with("BM") || file.size() < 6) return false;
  uint32_t stated = 0;
  std::memcpy(&stated, &file[2], sizeof stated);
  return file.size() < stated;
}

bool is_palette_png(std::string_view file) {
  constexpr size_t kColourType = 25;
  return file.starts_with("\x89PNG") && file.size() > kColourType && file[kColourType] == 3;
}

Tensor decode_with_stb(std::string_view file) {
  const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
  const auto length = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int stored = 0;
  if (stbi_info_from_memory(data, length, &width, &height, &stored) == 0) {
    throw undecodable("unknown format, or a damaged header");
  }
  // Naming the channels keeps stb from adding one for a transparent colour.
  const int channels = is_palette_png(file) ? 3 : stored;
  // A BMP file that is stored from the top down states a negative height.
  const Shape shape{std::abs(int64_t{height}), width, channels};
  if (shape[0] * shape[1] > kMaxPixels) {
    throw Error(formatted("has {}x{} pixels, and the limit is 2^28", width, shape[0]), "Crop it.");
  }
  if (is_cut_bmp(file)) throw undecodable("cut short");

  const bool is_wide = stbi_is_16_bit_from_memory(data, length) != 0;
  std::unique_ptr<void, void (*)(void*)> decoded(nullptr, stbi_image_free);
  if (is_wide) {
    decoded.reset(stbi_load_16_from_memory(data, length, &width, &height, &stored, channels));
  } else {
    decoded.reset(stbi_load_from_memory(data, length, &width, &height, &stored, channels));
  }
  if (!decoded) {
    throw undecodable(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "damaged");
  }
  Tensor pixels(is_wide ? DType::int32 : DType::uint8, shape);
  if (is_wide) {
    const auto* samples = static_cast<const uint16_t*>(decoded.get());
    for (int64_t i = 0; i < pixels.size(); ++i) pixels.set(i, samples[i]);
  } else {
    std::memcpy(pixels.writable_bytes().data(), decoded.get(), pixels.size());
  }
  return pixels;
}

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

}  // namespace

bool is_image_file(const Path& path) {
  std::error_code code;
  // A pipe can be read only once.
  if (std::filesystem::is_regular_file(path, code)) {
    const Bytes bytes = InputFile(path).read(6);
    const std::string_view start = as_text(bytes);
    if (start == "\x93NUMPY") return false;
    if (start.starts_with("\x89PNG") || start.starts_with("\xFF\xD8\xFF") ||
        start.starts_with("BM") || is_pnm(start)) {
      return true;
    }
  }
  // With formats that convrun lacks, so that they are refused as images.
  const auto extensions = {".png", ".jpg",  ".jpeg", ".bmp",  ".ppm",  ".pgm", ".pnm",
                           ".gif", ".webp", ".tif",  ".tiff", ".heic", ".avif"};
  return std::find(extensions.begin(), extensions.end(), extension_of(path)) != extensions.end();
}

Tensor read_image_file(const Path& path) {
  const Bytes bytes = read_file(path, kMaxFileBytes);
  const std::string_view file = as_text(bytes);
  if (is_pnm(file)) return decode_pnm(file);
  return turn_upright(decode_with_stb(file), exif_orientation(file));
}

void write_png(const Path& path, const Tensor& pixels) {
  const Shape& shape = pixels.shape();
  std::string file;
  const auto append = [](void* context, void* data, int size) {
    static_cast<std::string*>(context)->append(static_cast<const char*>(data), size);
  };
  if (pixels.size() > kMaxPixels ||
      stbi_write_png_to_func(append, &file, static_cast<int>(shape[1]), static_cast<int>(shape[0]),
                             static_cast<int>(shape[2]), pixels.bytes().data(), 0) == 0) {
    throw Error(formatted("a picture of {}x{} is too large", shape[1], shape[0]), "Write .npy.")
        .in(path.string());
  }
  write_file(path, file);
}

}  // namespace convrun

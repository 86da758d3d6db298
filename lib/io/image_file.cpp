#include "io/image_file.h"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <memory>

#include "io/exif.h"

namespace convrun {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 28;
constexpr uint64_t kMaxFileBytes = uint64_t{1} << 30U;

using Decoded = std::unique_ptr<void, void (*)(void*)>;

const stbi_uc* data_of(std::string_view file) {
  return reinterpret_cast<const stbi_uc*>(file.data());
}
int length_of(std::string_view file) { return static_cast<int>(file.size()); }

bool is_pnm(std::string_view file) { return file.starts_with("P5") || file.starts_with("P6"); }

Decoded decode(std::string_view file, bool wide) {
  int width = 0;
  int height = 0;
  int channels = 0;
  stbi_info_from_memory(data_of(file), length_of(file), &width, &height, &channels);
  // Asking for the header's channels keeps stb from adding one for a transparent colour.
  void* pixels = nullptr;
  if (wide) {
    pixels = stbi_load_16_from_memory(data_of(file), length_of(file), &width, &height, nullptr,
                                      channels);
  } else {
    pixels =
        stbi_load_from_memory(data_of(file), length_of(file), &width, &height, &channels, channels);
  }
  return {pixels, stbi_image_free};
}

// Some versions of stb_image leave 16-bit PNM samples in the file's big-endian order.
bool stb_swaps_pnm_samples() {
  const Decoded sample = decode("P5 1 1 65535 \x01\x02", true);
  return sample && *static_cast<const uint16_t*>(sample.get()) != 0x0102;
}

// stb_image fills in what a cut PNM or BMP file lacks, so their lengths are checked here.
bool is_cut_short(std::string_view file, int64_t sample_bytes) {
  if (file.starts_with("BM") && file.size() >= 6) {
    uint32_t stated = 0;
    std::memcpy(&stated, &file[2], sizeof stated);
    return file.size() < stated;
  }
  if (!is_pnm(file)) return false;
  size_t at = 2;
  for (int field = 0; field < 3 && at < file.size();) {
    at = file.find_first_of("#0123456789", at);
    const bool is_comment = at < file.size() && file[at] == '#';
    at = is_comment ? file.find_first_of("\r\n", at) : file.find_first_not_of("0123456789", at);
    field += is_comment ? 0 : 1;
  }
  return at >= file.size() || static_cast<int64_t>(file.size() - at - 1) < sample_bytes;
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

Error undecodable(std::string_view reason) {
  return Error(formatted("is not a readable image ({})", reason),
               "Save it again as PNG, JPEG, BMP, or binary PPM or PGM.");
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
  const auto extensions = {".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".pgm", ".pnm"};
  return std::find(extensions.begin(), extensions.end(), extension_of(path)) != extensions.end();
}

Tensor read_image_file(const Path& path) {
  const Bytes bytes = read_file(path, kMaxFileBytes);
  const std::string_view file = as_text(bytes);
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(data_of(file), length_of(file), &width, &height, &channels) == 0) {
    throw undecodable("unknown format, or a damaged header");
  }
  // A BMP file that is stored from the top down states a negative height.
  const Shape shape{std::abs(int64_t{height}), width, channels};
  if (shape[0] * shape[1] > kMaxPixels) {
    throw Error(formatted("has {}x{} pixels, and the limit is 2^28", width, shape[0]), "Crop it.");
  }
  const bool wide = stbi_is_16_bit_from_memory(data_of(file), length_of(file)) != 0;
  if (is_cut_short(file, element_count(shape) * (wide ? 2 : 1))) throw undecodable("cut short");
  const Decoded decoded = decode(file, wide);
  if (!decoded) {
    throw undecodable(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "damaged");
  }

  Tensor pixels(wide ? DType::int32 : DType::uint8, shape);
  if (wide) {
    const bool swapped = is_pnm(file) && stb_swaps_pnm_samples();
    const auto* samples = static_cast<const uint16_t*>(decoded.get());
    for (int64_t i = 0; i < pixels.size(); ++i) {
      pixels.set(i, swapped ? samples[i] / 256 + samples[i] % 256 * 256 : samples[i]);
    }
  } else {
    std::memcpy(pixels.writable_bytes().data(), decoded.get(), pixels.size());
  }
  return turn_upright(pixels, exif_orientation(file));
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

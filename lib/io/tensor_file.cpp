#include "io/tensor_file.h"

#include <algorithm>

#include "io/image_file.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "io/sound_file.h"
#include "io/tensor_proto.h"
#include "io/text_tensor.h"

namespace convrun {
namespace {

Tensor read_raw(const Path& path, const TensorHint& hint) {
  InputFile file(path);
  if (!hint.raw_shape) {
    throw Error("a raw file does not say what it holds", "Give its shape and dtype.");
  }
  const DType dtype = hint.dtype.value_or(hint.raw_dtype);
  const uint64_t length = element_count(*hint.raw_shape, hint.most_elements) * size_of(dtype);
  if (const uint64_t known_length = file.bytes_left().value_or(length); known_length != length) {
    throw Error(formatted("holds {} bytes, but {} {} takes {}", known_length, name_of(dtype),
                          to_string(*hint.raw_shape), length),
                "Check the shape and the type.");
  }
  return {dtype, *hint.raw_shape, file.read(length + 1)};
}

Tensor read_samples(const Path& path, const TensorHint& hint) {
  const Tensor samples = read_sound_file(path).samples;
  return samples.reshaped(with_rank(samples.shape(), 3))
      .converted(hint.dtype.value_or(DType::float32));
}

void write_raw(const Path& path, const Tensor& tensor, const std::string& /*name*/) {
  write_file(path, {tensor.bytes()});
}

void write_array(const Path& path, const Tensor& tensor, const std::string& /*name*/) {
  write_npy(path, tensor);
}

template <char Separator>
void write_text(const Path& path, const Tensor& tensor, const std::string& /*name*/) {
  write_text_tensor(path, tensor, Separator);
}

struct TensorFormat {
  std::string_view extension;
  Tensor (*read)(const Path&, const TensorHint&);
  void (*write)(const Path&, const Tensor&, const std::string&);
  std::vector<std::string> (*keys)(const Path&) = nullptr;  // of an archive
};

constexpr std::array kFormats{
    TensorFormat{".npy", read_npy, write_array},
    TensorFormat{".bin", read_raw, write_raw},
    TensorFormat{".raw", read_raw, write_raw},
    TensorFormat{".npz", read_npz, write_npz, npz_keys},
    TensorFormat{".safetensors", read_safetensors, write_safetensors, safetensors_keys},
    TensorFormat{".pb", read_tensor_proto, write_tensor_proto},
    TensorFormat{".wav", read_samples, write_array},  // check_output_name() refuses it
    TensorFormat{".csv", read_text_tensor, write_text<','>},
    TensorFormat{".tsv", read_text_tensor, write_text<'\t'>},
    TensorFormat{".txt", read_text_tensor, write_text<' '>}};

const TensorFormat& format_of(const Path& path) {
  const auto* found = std::ranges::find(kFormats, extension_of(path), &TensorFormat::extension);
  return found == kFormats.end() ? kFormats.front() : *found;
}

// Release 0.1.0 wrote .npy under every name but a raw file's.
bool holds_npy(const Path& path) {
  std::error_code code;
  return !is_raw_file(path) && std::filesystem::is_regular_file(path, code) &&
         as_text(InputFile(path).read(6)) == "\x93NUMPY";
}

}  // namespace

bool is_raw_file(const Path& path) {
  return extension_of(path) == ".bin" || extension_of(path) == ".raw";
}

Tensor read_tensor_file(const Path& path, const TensorHint& hint) {
  try {
    if (holds_npy(path)) return read_npy(path, hint);
    if (!is_image_file(path)) return format_of(path).read(path, hint);
    const Tensor pixels = read_image_file(path);
    Shape shape = pixels.shape();
    shape.insert(shape.begin(), 1);
    return pixels.reshaped(shape).converted(hint.dtype.value_or(pixels.dtype()));
  } catch (const Error& error) {
    throw error.in(path.string());
  }
}

bool may_hold_tensor(const Path& path) {
  const TensorFormat& format = format_of(path);
  return has_image_extension(path) ||
         (format.extension == extension_of(path) && format.read != read_text_tensor);
}

bool is_archive(const Path& path) {
  return format_of(path).keys != nullptr && key_of(path).empty() && !holds_npy(path);
}

std::vector<std::string> keys_in(const Path& archive) {
  try {
    return format_of(archive).keys(without_key(archive));
  } catch (const Error& error) {
    throw error.in(archive.string());
  }
}

void check_output_name(const Path& path) {
  for (const std::string_view extension :
       {".jpg", ".jpeg", ".bmp", ".ppm", ".pgm", ".gif", ".tif", ".tiff", ".webp", ".wav", ".json",
        ".mat", ".h5", ".hdf5", ".pt", ".pth", ".pkl", ".xlsx"}) {
    if (extension_of(path) != extension) continue;
    throw Error("convrun does not write this format",
                "Use .npy, .npz, .safetensors, .pb, .csv or .bin, or .png for a picture.")
        .in(path.string());
  }
}

void write_tensor_file(const Path& path, const Tensor& tensor, const std::string& name) {
  try {
    format_of(path).write(path, tensor, name);
  } catch (const Error& error) {
    // write_file() names the file itself.
    const bool is_named =
        std::string_view(error.what()).starts_with(printable(without_key(path).string()));
    throw is_named ? error : error.in(path.string());
  }
}

}  // namespace convrun

#include "io/tensor_file.h"

#include "io/image_file.h"
#include "io/npy.h"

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

}  // namespace

bool is_raw_file(const Path& path) {
  return extension_of(path) == ".bin" || extension_of(path) == ".raw";
}

Tensor read_tensor_file(const Path& path, const TensorHint& hint) {
  try {
    if (is_raw_file(path)) return read_raw(path, hint);
    if (!is_image_file(path)) return read_npy(path, hint.dtype, hint.most_elements);
    const Tensor pixels = read_image_file(path);
    Shape shape = pixels.shape();
    shape.insert(shape.begin(), 1);
    return pixels.reshaped(shape).converted(hint.dtype.value_or(pixels.dtype()));
  } catch (const Error& error) {
    throw error.in(path.string());
  }
}

void check_output_name(const Path& path) {
  for (const std::string_view extension : {".jpg", ".jpeg", ".bmp", ".ppm", ".pgm", ".npz"}) {
    if (extension_of(path) != extension) continue;
    throw Error("convrun does not write this format", "Use .npy or .bin, or .png for a picture.")
        .in(path.string());
  }
}

void write_tensor_file(const Path& path, const Tensor& tensor) {
  if (is_raw_file(path)) {
    write_file(path, {tensor.bytes()});
  } else {
    write_npy(path, tensor);
  }
}

}  // namespace convrun

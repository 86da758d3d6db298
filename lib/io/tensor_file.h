#pragma once

// Tensor files of every format. Errors name the file.

#include <optional>

#include "core/tensor.h"
#include "io/files.h"

namespace convrun {

// Headerless and little-endian: .bin or .raw.
bool is_raw_file(const Path& path);

// What is known of a tensor before its file is read.
struct TensorHint {
  std::optional<DType> dtype;  // to convert to
  // For raw files, which do not say.
  DType raw_dtype = DType::float32;
  std::optional<Shape> raw_shape;
  int64_t most_elements = kMaxElements;
};

// An image gives its plain pixels, as [1, height, width, channels].
Tensor read_tensor_file(const Path& path, const TensorHint& hint);

// Refuses a name that promises a format which convrun does not write.
void check_output_name(const Path& path);

// Raw, or else .npy.
void write_tensor_file(const Path& path, const Tensor& tensor);

}  // namespace convrun

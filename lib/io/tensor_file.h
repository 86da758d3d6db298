#pragma once

// Tensor files of every format. Errors name the file.

#include "io/files.h"
#include "io/stored_tensor.h"

namespace convrun {

// Headerless and little-endian: .bin or .raw.
bool is_raw_file(const Path& path);

// By its extension, and else as .npy. An image gives its plain pixels, as
// [1, height, width, channels], and a sound [1, frames, channels].
Tensor read_tensor_file(const Path& path, const TensorHint& hint);

// By its extension. Text files do not count, since most hold something else.
bool may_hold_tensor(const Path& path);

// Whether it is an .npz or .safetensors file as a whole, without a key.
bool is_archive(const Path& path);
std::vector<std::string> keys_in(const Path& archive);

// Refuses a name that promises a format which convrun does not write.
void check_output_name(const Path& path);

// By its extension, and else as .npy. Some formats name their tensors.
void write_tensor_file(const Path& path, const Tensor& tensor, const std::string& name = "arr_0");

}  // namespace convrun

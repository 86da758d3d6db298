#pragma once

// NumPy's .npz: a zip archive of .npy files.

#include "io/files.h"
#include "io/stored_tensor.h"

namespace convrun {

std::vector<std::string> npz_keys(const Path& file);
// The path may have a key.
Tensor read_npz(const Path& path, const TensorHint& hint);
// With a key, the archive keeps its other members. Without, the tensor is its only one, as `name`.
void write_npz(const Path& path, const Tensor& tensor, const std::string& name);

}  // namespace convrun

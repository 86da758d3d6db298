#pragma once

// A .safetensors file: the length of a JSON header, that header, and the tensors' bytes.

#include "io/files.h"
#include "io/stored_tensor.h"

namespace convrun {

// As their like in npz.h.
std::vector<std::string> safetensors_keys(const Path& file);
Tensor read_safetensors(const Path& path, const TensorHint& hint);
void write_safetensors(const Path& path, const Tensor& tensor, const std::string& name);

}  // namespace convrun

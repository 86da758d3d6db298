#pragma once

#include <functional>

#include "io/files.h"
#include "io/stored_tensor.h"

namespace convrun {

// Reads format versions 1 to 3, in either byte order and axis order.
Tensor read_npy(const Path& path, const TensorHint& hint);
// From what gives up to so many of its next bytes. `size` is the whole, where that is known.
Tensor read_npy(const std::function<Bytes(uint64_t)>& read, std::optional<uint64_t> size,
                const TensorHint& hint);

// What comes before the elements.
std::string npy_header(const Tensor& tensor);
void write_npy(const Path& path, const Tensor& tensor);

}  // namespace convrun

#pragma once

#include <optional>

#include "core/tensor.h"
#include "io/files.h"

namespace convrun {

// Reads format versions 1 to 3, in either byte order and axis order. The result has `dtype`, or
// else the file's type, or the nearest to it that convrun has.
Tensor read_npy(const Path& path, std::optional<DType> dtype, int64_t most_elements = kMaxElements);

void write_npy(const Path& path, const Tensor& tensor);

}  // namespace convrun

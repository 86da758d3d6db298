#pragma once

// A tensor as text: a line for each run along its last axis.

#include "io/files.h"
#include "io/stored_tensor.h"

namespace convrun {

// Numbers with commas or blanks between them, and comments after #. They take the hint's shape if
// they fill it, and else that of their lines.
Tensor read_text_tensor(const Path& path, const TensorHint& hint);
// With the fewest digits that read back the same.
void write_text_tensor(const Path& path, const Tensor& tensor, char separator);

}  // namespace convrun

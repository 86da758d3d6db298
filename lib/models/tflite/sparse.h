#pragma once

#include "models/tflite/file.h"

namespace convrun {

// `values` are the elements that a sparse tensor stores. The others are 0.
Tensor densified(const tflite::Sparsity& sparsity, const Tensor& values, const Shape& shape);

}  // namespace convrun

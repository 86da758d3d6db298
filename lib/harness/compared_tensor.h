#pragma once

// convrun has no float64, and float32 cannot tell apart the integers above 2^24 that one may hold.

#include "harness/result.h"
#include "io/tensor_file.h"

namespace convrun {

struct ComparedTensor {
  Tensor values;
  Tensor remainder = {};  // of a float64 file: what rounding to float32 took away
};

ComparedTensor read_compared(const Path& path, TensorHint hint);

// Beside floats of less precision a float64 counts as rounded. Beside integers it becomes int32
// where it can, so that causes and heat maps see what the comparison sees.
void reconcile(ComparedTensor& side, const ComparedTensor& other);

// NaN matches NaN, so such a tensor passes whatever made it.
void warn_if_all_nan(const Tensor& actual, LayerResult& result);

}  // namespace convrun

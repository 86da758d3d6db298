#include "harness/compared_tensor.h"

#include <cmath>

namespace convrun {

ComparedTensor read_compared(const Path& path, TensorHint hint) {
  ComparedTensor tensor;
  hint.remainder = &tensor.remainder;
  tensor.values = read_tensor_file(path, hint);
  return tensor;
}

void reconcile(ComparedTensor& side, const ComparedTensor& other) {
  if (side.remainder.empty() || !other.remainder.empty()) return;
  if (is_float(other.values.dtype())) {
    side.remainder = {};
    return;
  }
  const IntegerRange range = range_of(DType::int32);
  Tensor integers(DType::int32, side.values.shape());
  for (int64_t i = 0; i < integers.size(); ++i) {
    const double value = side.values.at(i) + side.remainder.at(i);
    const bool fits =
        value >= static_cast<double>(range.low) && value <= static_cast<double>(range.high);
    if (!fits || value != std::trunc(value)) return;
    integers.set(i, value);
  }
  side = {integers};
}

void warn_if_all_nan(const Tensor& actual, LayerResult& result) {
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (!std::isnan(actual.at(i))) return;
  }
  result.notes.emplace_back("warning: every element is NaN, so a match shows nothing.");
}

}  // namespace convrun

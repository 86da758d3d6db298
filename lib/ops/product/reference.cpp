#include "core/integers.h"
#include "ops/reference_loops.h"
#include "ops/reference_parts.h"

namespace convrun::reference {

Tensor compute(const Product& product, const Layer& layer, const Inputs& inputs) {
  const bool is_real = is_float(layer.output.dtype);
  return generate(layer, [&](int64_t i) {
    const int64_t row = i / product.columns;
    const int64_t item = row / product.rows;
    const int64_t left = item * product.left_step + row % product.rows * product.terms;
    const int64_t right = item * product.right_step + i % product.columns;
    double sum = 0;
    for (int64_t term = 0; term < product.terms; ++term) {
      const double x = inputs[0].at(left + term);
      const double y = inputs[1].at(right + term * product.columns);
      sum = is_real ? sum + x * y : wrap32(std::llround(sum) + std::llround(x) * std::llround(y));
    }
    return sum;
  });
}

}  // namespace convrun::reference

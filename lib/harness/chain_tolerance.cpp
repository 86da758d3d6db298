#include "harness/chain_tolerance.h"

#include <algorithm>

#include "graph/chains.h"

namespace convrun {

void ChainTolerance::pass_through(const Layer& layer, const Tensor& output) {
  if (is_exact(layer)) return;
  Tolerance own = tolerance_for({}, output.dtype(), output, math_of(layer));
  // Rounding to float16 can turn the smallest error into a whole last place.
  if (output.dtype() == DType::float16) own.atol = 0x1p-10 * largest_finite(output);
  inherited_ = std::max(inherited_, own.atol);
}

Tolerance ChainTolerance::tolerance_of(const Layer& last, const Tensor& expected) const {
  Tolerance tolerance = tolerance_for({}, expected.dtype(), expected, math_of(last));
  if (inherited_ > 0)
    tolerance.atol = is_float(expected.dtype()) ? std::max(tolerance.atol, inherited_) : 1;
  return tolerance;
}

}  // namespace convrun

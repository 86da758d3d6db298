#include "core/dtype.h"

#include <algorithm>

namespace convrun {

static_assert(std::ranges::all_of(kDTypes, [](const DTypeTraits& traits) {
  return &traits_of(traits.dtype) == &traits;
}));

std::vector<DType> dtypes_that(DTypeTest pass) {
  std::vector<DType> dtypes;
  for (const DTypeTraits& traits : kDTypes) {
    if (pass(traits.dtype)) dtypes.push_back(traits.dtype);
  }
  return dtypes;
}

const Names<DType>& dtype_names() {
  static const Names<DType> names = Names<DType>::from(kDTypes, &DTypeTraits::dtype);
  return names;
}

}  // namespace convrun

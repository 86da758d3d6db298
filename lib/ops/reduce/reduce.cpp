#include "ops/reduce/reduce.h"

namespace convrun {

int64_t Groups::index_of(int64_t group, int64_t member) const {
  const int64_t row = group / inner;
  const int64_t run = (row / middle * major + member / minor) * middle + row % middle;
  return (run * minor + member % minor) * inner + group % inner;
}

}  // namespace convrun

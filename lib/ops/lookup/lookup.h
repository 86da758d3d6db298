#pragma once

// The lookup: the second input says which cells of the first to copy.

#include "core/tensor.h"

namespace convrun {

// From [outer][cells][inner] to [outer][indices][inner]. A negative index counts from the end, and
// one that is still outside takes the nearest cell.
struct Lookup {
  int64_t outer = 1;
  int64_t cells = 1;
  int64_t indices = 1;
  int64_t inner = 1;
  // Only fusion makes these, for bytes: [index][byte] is what that byte becomes.
  Tensor tables = {};
};

}  // namespace convrun

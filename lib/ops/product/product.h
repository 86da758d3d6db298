#pragma once

// The product: matrices that are both computed. One with weights is a convolution.

#include <cstdint>

namespace convrun {

// [batch][rows][terms] times [batch][terms][columns].
struct Product {
  int64_t batch = 1;
  int64_t rows = 1;
  int64_t terms = 1;
  int64_t columns = 1;
  // From one matrix of an input to the next. It is 0 where one serves the whole batch.
  int64_t left_step = 0;
  int64_t right_step = 0;
};

}  // namespace convrun

// What the host passes to int16.cl. Both C++ and OpenCL C read this file.

#pragma once

#include "common/arguments.h"

// An output seen as [outer][z][y][x][inner]. Steps count the input's elements.
struct Lattice {
  struct {
    long outputs;
    long first;  // of its entries in the kernel's table
    long step;   // between a box's cells
  } axes[3];
  long inner, outer_step, items;
};

// One side of an output's box. An average divides by `counted`, which may include padding.
struct Stretch {
  long start, count, counted;
};

enum { BOX_LARGEST, BOX_LEAST, BOX_QUOTIENT, BOX_ROUND_TWICE, BOX_ROUND_ONCE, BOX_FLOAT32 };

struct BoxEnding {
  int kind, input_zero;
  int multiplier, shift, left_shift;
  struct Bounds bounds;
};

// What the host passes to the kernels of connectors. Both C++ and OpenCL C read this file.

#pragma once

// One axis of a walk over an output: its cells, and a step along it in two tensors. A gather's are
// the input and the output, and a binary layer's are its inputs.
struct WalkAxis {
  long size, first_stride, second_stride;
  long before, extent;  // a gather reads cell `coordinate - before` of `extent`
};

// As Border on the host.
enum { BORDER_CONSTANT, BORDER_REFLECT, BORDER_SYMMETRIC, BORDER_EDGE };

struct Walk {
  long size;
  long start;  // of a gather's part of the output
  int rank;
  int choice;  // a gather's border, or a binary layer's arithmetic
  float low, high;
};

struct WindowAxis {
  int input, output, taps, stride, dilation, pad;
  int first_counted, last_counted;
};

// A pool or a resize, on [outer][z][y][x][inner].
struct Windows {
  long size, inner;
  struct WindowAxis z, y, x;
  int flip, zero;  // as in Geometry
  float scale;
  float low, high;  // a pool's clamp; `low` is also a resize's fill
  int choice;       // whether a pool averages, or a resize sums integers
};

struct Rows {
  long count, length, stride;
  long gain;  // 0 for TensorFlow Lite's 8-bit rule
  int flip, output_zero;
  float beta;
  int unused;  // keeps the size the same on every device
};

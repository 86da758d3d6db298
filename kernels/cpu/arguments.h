// What the host passes to convolution.cl. Both C++ and OpenCL C read this file.

#pragma once

// A mask of taps has this many bits for x, then for y, and then for z.
enum { MARKED_TAPS = 10 };

// How a launch cuts its pixels, and what each window holds.
struct Strips {
  long first_pixel, count;
  long skipped;  // the staged tensor's cells that lie before the buffer
  int pixels;    // of a strip
  int runs, terms;
  int meets_padding;   // whether some runs fall outside the input
  int shares_weights;  // whether neighbouring work-items take one block of channels, or one strip
  int spare;           // older Mesa refuses a structure that ends in padding
};

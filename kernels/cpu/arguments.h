// What the host passes to convolution.cl. Both C++ and OpenCL C read this file.

#pragma once

// How a launch cuts its pixels, and what each window holds.
struct Strips {
  long first_pixel, count;
  long skipped;  // the staged tensor's cells that lie before the buffer
  int pixels;    // of a strip
  int runs, terms;
  int shares_weights;  // whether neighbouring work-items take one block of channels, or one strip
};

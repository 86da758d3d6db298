// What the host passes to convolve_wgmma by value. Both C++ and OpenCL C read this file.

#pragma once

// Layers that differ only in these share a program.
struct WgmmaArguments {
  long input_offset, output_offset, operand_offset;  // in elements
  int padding;                                       // four bytes of real zeros
  float smallest_trusted;                            // see repair.cl
};

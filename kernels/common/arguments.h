// Structures that the host passes to kernels by value. Both C++ and OpenCL C read this file.

#pragma once

// One axis of a pass. Output o of the pass reads input o * stride + tap * dilation - pad, and lies
// at first + o * step among the `extent` cells of the output tensor.
struct PassAxis {
  int input, output, taps, stride, dilation, pad;
  int first, step, extent;
};

// A forward convolution on channels-last tensors. A transposed one is several such passes.
struct Geometry {
  long pixels;  // outputs of the pass, over the whole batch
  struct PassAxis z, y, x;
  int scattered;  // whether some step is above 1
  int groups, group_inputs, group_outputs;
  // A stored byte x stands for (x ^ input_flip) - input_zero, whatever its signedness.
  int input_flip, input_zero;
};

struct Epilogue {
  float a, b;  // the activation's parameters
  int zero_point, low, high;
  int row_length;  // of the constants: rows of one value for each channel, then a byte table
};

// Vector v of an elementwise layer takes the constants in slot v / run % slots.
struct Elementwise {
  long size, run, slots;
  int input_flip, input_zero;
  float scale, reciprocal, prescale;
};

// A tensor as Hopper's copy engine sees it. Its axes are a pixel's bytes, x, y, z and the image.
struct TensorMap {
  long offset;
  long strides[4];  // in bytes, from x on
  int sizes[5], box[5], steps[5];
};

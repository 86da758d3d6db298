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
  // In elements: from one pixel to the next, and from the buffer's start to the first.
  int input_pitch, output_pitch, operand_pitch;
  long input_start, output_start, operand_start;
};

// Of a quantized result, as stored values.
struct Bounds {
  int zero_point, low, high;
};

enum { STEP_PARAMETERS = 24 };

// Of a convolution's epilogue. A map has only the parameters.
struct Epilogue {
  struct Bounds bounds;  // of the rescale
  int row_length;        // of the constants: rows of one value for each channel, then byte tables
  int parameters[STEP_PARAMETERS];
};

// A tensor as Hopper's copy engine sees it. Its axes are a pixel's bytes, x, y, z and the image.
struct TensorMap {
  long offset;
  long strides[4];  // in bytes, from x on
  int sizes[5], box[5], steps[5];
};

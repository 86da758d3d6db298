// What NVIDIA's kernels can do to a convolution's input as they read it. Both C++ and OpenCL C read
// this file.

#pragma once

enum Prologue {
  NO_PROLOGUE,
  PROLOGUE_GATE,         // times a tensor's factor for each image and channel
  PROLOGUE_AFFINE,       // times a constant for each channel, and plus another
  PROLOGUE_AFFINE_RELU,  // the same, and then a ReLU
  PROLOGUE_PICK          // a table says which of a wider tensor's channels each one is
};

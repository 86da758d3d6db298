// One layer of a chain, as data. Both C++ and OpenCL C read this file.

#pragma once

#include "common/arguments.h"

enum {
  LINK_LANES = 4,           // neighbouring channels that a work-item finishes together
  LINK_ROUNDS = 4,          // the most pixels of a tile that one work-item finishes
  LINK_WARP_SUMS = 640,     // floats of local memory for each warp
  LINK_WARP_WEIGHTS = 112,  // the same, for a window's weights
  LINK_MOST_TAPS = 49,      // of a window
  LINK_MOST_DEPTH = 8,      // chunks of a product that a warp has in flight
  LINK_LINE_BYTES = 128,
  // Set in the count of arrivals once a work-group has waited in vain.
  CHAIN_GAVE_UP = 1 << 30
};

enum Fold { WEIGHTED_SUM, LARGEST, AVERAGE };

// The multiplier is 2^31 over the value, rounded up: exact while a dividend times the value is
// below 2^31.
struct LinkDivisor {
  int value;
  unsigned multiplier;
};

// Output o reads input o * stride + tap * dilation - pad.
struct LinkAxis {
  int input, stride, dilation, pad;
  int first_counted, counted;  // the cells that an average divides by
};

struct Link {
  // Addresses. The host gives each tensor's offset, and place_link() adds its buffer's start.
  // The prologue's is that of its gate, its affine pieces or its picks.
  long input, operand, prologue, output, weights, constants;
  long next_weights;
  int weight_lines, next_weight_lines;

  int step_rows;     // of the constants
  int form, ending;  // cases of the program's FORMS and ENDINGS
  // Tiles are numbered by image, pixels, group and channels.
  int tiles, tile_pixels, vector_shift;  // a tile has 2^vector_shift vectors of LINK_LANES
  int splits;                            // partial sums for each output
  struct LinkDivisor channel_tiles, group_tiles, pixel_tiles;

  int pixels, input_pixels, group_inputs, group_outputs;  // of one image
  int input_pitch, operand_pitch, gate_pitch, output_pitch;
  struct LinkDivisor width;
  struct LinkAxis y, x;

  // A product's sum runs over pieces of 8 inputs, tap by tap. Four pieces are a chunk.
  struct LinkDivisor tap_pieces, kernel_width, pixel_warps;
  int pieces, split_chunks;

  struct Epilogue epilogue;
};

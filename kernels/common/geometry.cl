// Where a pass's pixels lie in its tensors.

#pragma once

#include "common/epilogue.cl"

typedef struct {
  index_t image;
  int z, y, x;
} Position;

INLINE Position position_of(struct Geometry g, index_t pixel) {
  KEEP_EARLIER_STORES;
  const index_t row = pixel / g.x.output;
  const index_t plane = row / g.y.output;
  const index_t image = plane / g.z.output;
  const Position position = {image, plane - image * g.z.output, row - plane * g.y.output,
                             pixel - row * g.x.output};
  return position;
}

// The input cell under an output pixel's first tap, which may be padding.
INLINE Position window_of(struct Geometry g, index_t pixel) {
  const Position p = position_of(g, pixel);
  const Position window = {p.image, p.z * g.z.stride - g.z.pad, p.y * g.y.stride - g.y.pad,
                           p.x * g.x.stride - g.x.pad};
  return window;
}

INLINE bool is_inside(struct Geometry g, int z, int y, int x) {
  return ((uint)z < (uint)g.z.input) & ((uint)y < (uint)g.y.input) & ((uint)x < (uint)g.x.input);
}

// In elements, to the cell's first channel.
INLINE index_t input_offset(struct Geometry g, index_t image, int z, int y, int x) {
  return (((image * g.z.input + z) * g.y.input + y) * g.x.input + x) * g.input_pitch +
         (index_t)g.input_start;
}

// Where an output of the pass lies among the output tensor's pixels.
INLINE index_t output_pixel(struct Geometry g, index_t pixel) {
  if (g.scattered) {
    const Position p = position_of(g, pixel);
    const index_t plane = p.image * g.z.extent + g.z.first + p.z * g.z.step;
    pixel =
        (plane * g.y.extent + g.y.first + p.y * g.y.step) * g.x.extent + g.x.first + p.x * g.x.step;
  }
  return pixel;
}

// The tensors that a kernel's epilogue writes and reads.
typedef struct {
  global output_t* output;
  global const operand_t* operand;
} Ends;

INLINE Ends ends_at(Ends ends, struct Geometry g, index_t pixel, int channel) {
  KEEP_EARLIER_STORES;
  ends.output += pixel * g.output_pitch + (index_t)g.output_start + channel;
  ends.operand += pixel * g.operand_pitch + (index_t)g.operand_start + channel;
  return ends;
}

// Finishes and stores the sums from `channel` of a group on, as far as the group has them.
INLINE void store_channels(Ends ends, struct Geometry g, index_t pixel, int group, int channel,
                           sumv sums, Channels channels, struct Epilogue epilogue,
                           global const int* constants) {
  const int count = g.group_outputs - channel;
  if (count <= 0) return;
  ends = ends_at(ends, g, output_pixel(g, pixel), group * g.group_outputs + channel);
  const bool aligned = ((g.group_outputs | g.output_pitch | g.operand_pitch | (int)g.output_start |
                         (int)g.operand_start) &
                        (LANES - 1)) == 0;
  LANES_OF(operandv, operand_t) operand = {0};
  if (READS_OPERAND && aligned) {
    operand.all = *(global const operandv*)ends.operand;
  } else if (READS_OPERAND) {
    UNROLL for (int i = 0; i < LANES; ++i) operand.lane[i] = ends.operand[min(i, count - 1)];
  }
  store_lanes(ends.output, finish_with(operand.all, sums, channels, epilogue, constants), count,
              aligned);
}

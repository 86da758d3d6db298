// Where a pass's pixels lie in its tensors.

#pragma once

#include "common/epilogue.cl"

typedef struct {
  index_t image;
  int z, y, x;
} Position;

INLINE Position position_of(struct Geometry g, index_t pixel) {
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
  return (((image * g.z.input + z) * g.y.input + y) * g.x.input + x) * (g.groups * g.group_inputs);
}

INLINE index_t output_offset(struct Geometry g, index_t pixel) {
  if (g.scattered) {
    const Position p = position_of(g, pixel);
    const index_t plane = p.image * g.z.extent + g.z.first + p.z * g.z.step;
    pixel =
        (plane * g.y.extent + g.y.first + p.y * g.y.step) * g.x.extent + g.x.first + p.x * g.x.step;
  }
  return pixel * (g.groups * g.group_outputs);
}

// Stores the results from `channel` of a group on, as far as the group has them.
INLINE void store_channels(global output_t* pixel, struct Geometry g, int group, int channel,
                           resultv result) {
  if (channel >= g.group_outputs) return;
  store_lanes(pixel + group * g.group_outputs + channel, result, g.group_outputs - channel,
              g.group_outputs % LANES == 0);
}

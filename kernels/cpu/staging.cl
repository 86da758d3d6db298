// Makes an input into cells that hold their own padding, one slab of rows at a time.

#pragma once

#include "cpu/products.cl"
#include "cpu/vectors.cl"

INLINE cell_t cell_of(input_t stored, int flip, int zero) {
  return widen_one(stored, flip, TERMS == FOUR_BYTES ? 0 : zero);
}

INLINE void stage_run(global const input_t* from, global cell_t* to, int count, int flip,
                      int zero) {
  int done = 0;
#if TERMS == ONE_FLOAT
  for (; done + LANES <= count; done += LANES)
    ANYWHERE(floatv, to + done) = load_floats(from + done, flip, zero);
#endif
  for (; done < count; ++done) to[done] = cell_of(from[done], flip, zero);
}

// A work-item fills one row of `staged`. `g` describes it as the output of a convolution of one
// tap.
kernel void stage_input(global const input_t* restrict input, global cell_t* restrict staged,
                        struct Geometry g, long first_row) {
  const int channels = g.groups * g.group_inputs;
  const int length = g.x.output * channels;
  const cell_t padding = TERMS == FOUR_BYTES ? g.input_zero : 0;
  const Position p = window_of(g, (first_row + get_global_id(0)) * g.x.output);
  staged += get_global_id(0) * length;
  int done = 0;
  if (is_inside(g, p.z, p.y, 0)) {
    for (; done < g.x.pad * channels; ++done) staged[done] = padding;
    // Pixels that touch are one run.
    const int run = g.input_pitch == channels ? g.x.input : 1;
    for (int x = 0; x < g.x.input; x += run, done += run * channels) {
      stage_run(input + input_offset(g, p.image, p.z, p.y, x), staged + done, run * channels,
                g.input_flip, g.input_zero);
    }
  }
  for (; done < length; ++done) staged[done] = padding;
}

// Convolution for CPUs. A tile of PIXELS pixels by VECTORS vectors of channels stays in registers.
//
// The input is in the cells of products.cl, so the inner loop has no conversion and no bounds. A
// staged input holds its own padding. For one in place, a run outside it reads `padding`. With
// FLIPS_INPUT, it is int8 that stands in for uint8.

#include "cpu/arguments.h"
#include "cpu/staging.cl"

// The last pixels of a strip take smaller tiles, where that saves products.
#define FEW_PIXELS 2

// With NARROW_WEIGHTS, for those that would take too much memory as floats, weights have the
// input's type, and each block starts with a row of their zero points.
#if NARROW_WEIGHTS
typedef inputv weightv;
#define WEIGHTS_AT(at) load_floats((global const input_t*)(at), 0, 0)
#else
typedef termv weightv;
#define WEIGHTS_AT(at) (*(at))
#endif

// Neighbouring terms of a window: their offset, their number, whether float sums of bytes move to
// the totals after them, before they might round, and their tap's mask.
typedef int4 Run;

// Where a tile's pixels read.
typedef struct {
  global const cell_t* firsts[PIXELS];
  int outside[PIXELS];  // masks of taps
  global const cell_t* padding;
} Windows;

INLINE int taps_outside(struct PassAxis axis, int output) {
  const int first = output * axis.stride - axis.pad;
  if (first >= 0 && first + (axis.taps - 1) * axis.dilation < axis.input) return 0;
  int mask = 0;
  ROLLED for (int k = 0; k < axis.taps; ++k) {
    mask |= ((uint)(first + k * axis.dilation) >= (uint)axis.input) << k;
  }
  return mask;
}

// A pixel of the pass, with the offsets of its window and its place among the output's pixels.
typedef struct {
  Position at;
  index_t window, place;
} Cursor;

INLINE Cursor cursor_at(struct Geometry g, Position p) {
  KEEP_EARLIER_STORES;
  const index_t plane = p.image * g.z.extent + g.z.first + p.z * g.z.step;
  const Cursor cursor = {
      p,
      input_offset(g, p.image, p.z * g.z.stride - g.z.pad, p.y * g.y.stride - g.y.pad,
                   p.x * g.x.stride - g.x.pad),
      (plane * g.y.extent + g.y.first + p.y * g.y.step) * g.x.extent + g.x.first + p.x * g.x.step};
  return cursor;
}

// To the next pixel, without position_of's divisions.
INLINE void advance(struct Geometry g, Cursor* cursor) {
  Position* p = &cursor->at;
  if (++p->x < g.x.output) {
    cursor->window += (index_t)g.x.stride * g.input_pitch;
    cursor->place += g.x.step;
    return;
  }
  p->x = 0;
  if (++p->y == g.y.output) p->y = 0, ++p->z;
  if (p->z == g.z.output) p->z = 0, ++p->image;
  *cursor = cursor_at(g, *p);
}

// Loops over a tile whose sizes are constants only once this is inlined.
#define FOR_VECTORS UNROLL for (int v = 0; v < VECTORS; ++v) if (v < vectors)
#define FOR_PIXELS UNROLL for (int p = 0; p < PIXELS; ++p) if (p < pixels)

INLINE void sum_tile(int pixels, int vectors, const Windows* windows, global const weightv* weights,
                     global const Run* runs, int run_count, sumv totals[VECTORS][PIXELS]) {
  const bool carries = TERMS == ONE_FLOAT && INPUT == BYTE;
  termv zeros[VECTORS];
  FOR_VECTORS zeros[v] = NARROW_WEIGHTS ? WEIGHTS_AT(weights++) : (termv)0;
  termv sums[VECTORS][PIXELS];
  FOR_VECTORS FOR_PIXELS sums[v][p] = 0;
  if (carries) FOR_VECTORS FOR_PIXELS totals[v][p] = 0;
  for (int r = 0; r < run_count; ++r) {
    const Run run = runs[r];
    global const cell_t* from[PIXELS];
    FOR_PIXELS from[p] =
        windows->outside[p] & run.s3 ? windows->padding : windows->firsts[p] + run.s0;
    const ptrdiff_t end = run.s1 * TERM_CELLS;
    ROLLED for (ptrdiff_t i = 0; i < end; i += TERM_CELLS, weights += vectors) {
      termv factors[VECTORS];
      FOR_VECTORS factors[v] = WEIGHTS_AT(weights + v) - zeros[v];
      FOR_PIXELS {
        termv x = ANYWHERE(term_t, from[p] + i);
#if FLIPS_INPUT
        x ^= (int)0x80808080;
#endif
        FOR_VECTORS sums[v][p] = add_products(sums[v][p], x, factors[v]);
      }
    }
    if (!carries || !run.s2) continue;
    FOR_VECTORS FOR_PIXELS {
      totals[v][p] += convert_sumv(sums[v][p]);
      sums[v][p] = 0;
    }
  }
  if (!carries) FOR_VECTORS FOR_PIXELS totals[v][p] = convert_sumv(sums[v][p]);
}

APART void sum_any_tile(bool is_few, int vectors, const Windows* windows,
                        global const weightv* weights, global const Run* runs, int run_count,
                        sumv totals[VECTORS][PIXELS]) {
  UNROLL for (int v = 1; v <= VECTORS; ++v) {
    if (v != vectors) continue;
    if (is_few) {
      sum_tile(FEW_PIXELS, v, windows, weights, runs, run_count, totals);
    } else {
      sum_tile(PIXELS, v, windows, weights, runs, run_count, totals);
    }
  }
}

// A group's last block has only the vectors that it needs. weights: [group][block][term][vector].
APART void convolve_block(index_t strip, int block, global const cell_t* restrict input,
                          global const weightv* restrict weights,
                          global const int* restrict constants, Ends ends, struct Geometry g,
                          struct Epilogue epilogue, global const Run* restrict runs,
                          global const cell_t* padding, struct Strips strips) {
  const int group_blocks = (g.group_outputs + BLOCK - 1) / BLOCK;
  const int group = block / group_blocks;
  const int channel = block % group_blocks * BLOCK;
  const int vectors = min((g.group_outputs - channel + LANES - 1) / LANES, VECTORS);
  const int column = group * ((g.group_outputs + LANES - 1) / LANES * LANES) + channel;
  const index_t start = strips.first_pixel + strip * strips.pixels;
  weights += (size_t)(column / LANES) * (strips.terms + NARROW_WEIGHTS);
  input += group * g.group_inputs - strips.skipped;

  Windows windows = {{0}, {0}, padding};
  Cursor cursor = cursor_at(g, position_of(g, start));
  for (int left = min((index_t)strips.pixels, (index_t)g.pixels - start); left > 0;) {
    const bool is_few = left <= PIXELS - FEW_PIXELS;
    const int pixels = min(left, is_few ? FEW_PIXELS : PIXELS);
    left -= pixels;
    index_t places[PIXELS];
    ROLLED for (int p = 0; p < pixels; ++p, advance(g, &cursor)) {
      windows.firsts[p] = input + cursor.window;
      if (strips.meets_padding) {
        windows.outside[p] = taps_outside(g.x, cursor.at.x) |
                             taps_outside(g.y, cursor.at.y) << MARKED_TAPS |
                             taps_outside(g.z, cursor.at.z) << 2 * MARKED_TAPS;
      }
      places[p] = cursor.place;
      prefetch_block(ends_at(ends, g, cursor.place, group * g.group_outputs + channel));
    }
    ROLLED for (int p = pixels; p < PIXELS; ++p) {
      windows.firsts[p] = windows.firsts[0];
      windows.outside[p] = windows.outside[0];
    }

    sumv totals[VECTORS][PIXELS];
    sum_any_tile(is_few, vectors, &windows, weights, runs, strips.runs, totals);

    ROLLED for (int v = 0; v < vectors; ++v) {
      const Channels channels = load_channels(constants, epilogue, column + v * LANES);
      const int own = channel + v * LANES;
      ROLLED for (int p = 0; p < pixels; ++p) {
        store_vector(ends_at(ends, g, places[p], group * g.group_outputs + own),
                     g.group_outputs - own, totals[v][p], channels, epilogue, constants);
      }
    }
  }
}

// A work-item computes a strip of pixels for one block of channels, whose weights stay in its
// cache. The launch's pixels end at g.pixels.
kernel void convolve_strip(global const cell_t* input, global const weightv* weights,
                           global const int* constants, global output_t* output,
                           global const operand_t* operand, struct Geometry g,
                           struct Epilogue epilogue, global const Run* runs,
                           global const cell_t* padding, struct Strips strips) {
  const int blocks = g.groups * ((g.group_outputs + BLOCK - 1) / BLOCK);
  const index_t item = get_global_id(0);
  const int block = strips.shares_weights ? item / (index_t)strips.count : item % blocks;
  const index_t strip = strips.shares_weights ? item % (index_t)strips.count : item / blocks;
  const Ends ends = {output, operand};
  convolve_block(strip, block, input, weights, constants, ends, g, epilogue, runs, padding, strips);
}

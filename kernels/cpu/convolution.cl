// Convolution for CPUs. A tile of PIXELS pixels by VECTORS vectors of channels stays in registers.
//
// The input is float and holds its own padding, so the inner loop has no conversion and no bounds.
// stage_input converts and pads any other input, one slab of rows at a time.

#include "cpu/vectors.cl"

// Weights are floats, unless those would take too much memory. With NARROW_WEIGHTS they have the
// input's type, and each block starts with a row of their zero points.
#if NARROW_WEIGHTS
typedef inputv weightv;
#define WEIGHTS_AT(at) load_floats((global const input_t*)(at), 0, 0)
#else
typedef floatv weightv;
#define WEIGHTS_AT(at) (*(at))
#endif

// A work-item fills one row of `staged`. `g` describes it as the output of a convolution of one
// tap.
kernel void stage_input(global const input_t* restrict input, global float* restrict staged,
                        struct Geometry g, long first_row) {
  const int channels = g.groups * g.group_inputs;
  const int length = g.x.output * channels;
  const Position p = window_of(g, (first_row + get_global_id(0)) * g.x.output);
  staged += get_global_id(0) * length;
  int done = 0;
  if (is_inside(g, p.z, p.y, 0)) {
    for (; done < g.x.pad * channels; ++done) staged[done] = 0;
    // Pixels that touch are one run.
    const int run = g.input_pitch == channels ? g.x.input : 1;
    for (int x = 0; x < g.x.input; x += run) {
      global const input_t* from = input + input_offset(g, p.image, p.z, p.y, x);
      const int end = done + run * channels;
      for (; done + LANES <= end; done += LANES, from += LANES) {
        VECTOR(vstore)(load_floats(from, g.input_flip, g.input_zero), 0, staged + done);
      }
      ROLLED for (; done < end; ++done) {
        staged[done] = widen_one(*from++, g.input_flip, g.input_zero);
      }
    }
  }
  for (; done < length; ++done) staged[done] = 0;
}

// The next pixel of the pass, without position_of's divisions.
INLINE Position after(struct Geometry g, Position p) {
  KEEP_EARLIER_STORES;
  if (++p.x < g.x.output) return p;
  p.x = 0;
  if (++p.y < g.y.output) return p;
  p.y = 0;
  if (++p.z < g.z.output) return p;
  p.z = 0;
  ++p.image;
  return p;
}

// A run is its offset in a window, its length, and whether the float sums are moved to the totals
// after it. The last run does so, and with bytes so does any after which they might round.
INLINE void sum_tile(global const float* windows[PIXELS], global const weightv* weights,
                     global const int4* runs, int run_count, sumv totals[PIXELS][VECTORS]) {
  floatv zeros[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; ++v) zeros[v] =
      NARROW_WEIGHTS ? WEIGHTS_AT(weights++) : (floatv)0;
  floatv sums[PIXELS][VECTORS];
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    UNROLL for (int v = 0; v < VECTORS; ++v) {
      sums[p][v] = 0;
      totals[p][v] = 0;
    }
  }
  for (int r = 0; r < run_count; ++r) {
    const int4 run = runs[r];
    const ptrdiff_t end = run.s0 + run.s1;
    for (ptrdiff_t i = run.s0; i < end; ++i, weights += VECTORS) {
      floatv factors[VECTORS];
      UNROLL for (int v = 0; v < VECTORS; ++v) factors[v] = WEIGHTS_AT(weights + v) - zeros[v];
      UNROLL for (int p = 0; p < PIXELS; ++p) {
        UNROLL for (int v = 0; v < VECTORS; ++v) sums[p][v] += windows[p][i] * factors[v];
      }
    }
    if (!run.s2) continue;
    UNROLL for (int p = 0; p < PIXELS; ++p) {
      UNROLL for (int v = 0; v < VECTORS; ++v) {
        totals[p][v] += convert_sumv(sums[p][v]);
        sums[p][v] = 0;
      }
    }
  }
}

// A work-item computes `strip` pixels of one block of channels, whose weights stay in its cache.
// Its neighbours read the same pixels. weights: [group][block][run][element][BLOCK].
// The launch has the pixels from `first_pixel` up to g.pixels, and `input` lacks the first
// `skipped` elements of the staged tensor.
kernel void convolve_strip(global const float* restrict input,
                           global const weightv* restrict weights,
                           global const int* restrict constants, global output_t* restrict output,
                           global const operand_t* restrict operand, struct Geometry g,
                           struct Epilogue epilogue, global const int4* restrict runs,
                           int run_count, int depth, int strip, long first_pixel, long skipped) {
  const int group_blocks = (g.group_outputs + BLOCK - 1) / BLOCK;
  const int block = get_global_id(0) % (g.groups * group_blocks);
  const int group = block / group_blocks;
  const int channel = block % group_blocks * BLOCK;
  const index_t start = first_pixel + get_global_id(0) / (g.groups * group_blocks) * strip;
  const index_t end = min(start + strip, (index_t)g.pixels);
  weights += (size_t)block * (depth + NARROW_WEIGHTS) * VECTORS;
  input += group * g.group_inputs;

  const Ends ends = {output, operand};
  Position at = position_of(g, start);
  for (index_t first = start; first < end; first += PIXELS) {
    // Pixels past the strip's end repeat its last.
    global const float* windows[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; ++p) {
      windows[p] = input + (input_offset(g, at.image, at.z * g.z.stride - g.z.pad,
                                         at.y * g.y.stride - g.y.pad, at.x * g.x.stride - g.x.pad) -
                            skipped);
      if (first + p + 1 < end) at = after(g, at);
    }
    sumv totals[PIXELS][VECTORS];
    sum_tile(windows, weights, runs, run_count, totals);

    ROLLED for (int v = 0; v < VECTORS; ++v) {
      const Channels channels = load_channels(constants, epilogue, block * BLOCK + v * LANES);
      ROLLED for (int p = 0; p < min(end - first, (index_t)PIXELS); ++p) {
        store_channels(ends, g, first + p, group, channel + v * LANES, totals[p][v], channels,
                       epilogue, constants);
      }
    }
  }
}

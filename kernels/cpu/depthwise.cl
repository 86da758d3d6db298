// Depthwise convolution for CPUs. A work-item computes one row of the output, in tiles of PIXELS
// neighbours by VECTORS vectors of channels. It reads the input in place, and multiplies in float:
// sums of bytes are exact up to 2^24.

#include "cpu/vectors.cl"

// Neighbouring taps that share their loads and conversions.
#define SHARING_TAPS 3

// Adds `taps` neighbouring taps, whose pixels are `stride` cells apart. Both are constants, and a
// cell is `step` of the `row`'s pixels. `x` is the first.
INLINE void add_taps(int taps, int stride, int step, global const input_t* row, int x,
                     global const floatv* weights, struct Geometry g,
                     floatv sums[PIXELS][VECTORS]) {
  floatv factors[SHARING_TAPS * VECTORS];
  UNROLL for (int i = 0; i < SHARING_TAPS * VECTORS; ++i) factors[i] =
      weights[i % (taps * VECTORS)];
  const ptrdiff_t pitch = (ptrdiff_t)step * g.input_pitch;
  row += (ptrdiff_t)x * g.input_pitch;
  UNROLL for (int cell = 0; cell < 2 * PIXELS + SHARING_TAPS; ++cell, row += pitch) {
    if (cell >= (PIXELS - 1) * stride + taps) break;
    if ((ulong)(x + (long)cell * step) >= (ulong)g.x.input) continue;
    UNROLL for (int v = 0; v < VECTORS; ++v) {
      const floatv value = load_floats(row + v * LANES, g.input_flip, g.input_zero);
      UNROLL for (int p = 0; p < PIXELS; ++p) {
        const int tap = cell - p * stride;
        if (tap >= 0 && tap < taps) sums[p][v] += value * factors[tap * VECTORS + v];
      }
    }
  }
}

INLINE void add_row(global const input_t* row, int x, global const floatv* weights,
                    struct Geometry g, floatv sums[PIXELS][VECTORS]) {
  const int shared = g.x.dilation == 1 && g.x.stride <= 2 ? g.x.taps - SHARING_TAPS + 1 : 0;
  int kx = 0;
  ROLLED for (; kx < shared; kx += SHARING_TAPS) {
    if (g.x.stride == 2) {
      add_taps(SHARING_TAPS, 2, 1, row, x + kx, weights + kx * VECTORS, g, sums);
    } else {
      add_taps(SHARING_TAPS, 1, 1, row, x + kx, weights + kx * VECTORS, g, sums);
    }
  }
  ROLLED for (; kx < g.x.taps; ++kx)
      add_taps(1, 1, g.x.stride, row, x + kx * g.x.dilation, weights + kx * VECTORS, g, sums);
}

INLINE void sum_tile(global const input_t* input, global const floatv* weights, struct Geometry g,
                     Position window, floatv totals[VECTORS][PIXELS]) {
  floatv sums[PIXELS][VECTORS];
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    UNROLL for (int v = 0; v < VECTORS; ++v) sums[p][v] = 0;
  }
  for (int kz = 0; kz < g.z.taps; ++kz) {
    for (int ky = 0; ky < g.y.taps; ++ky, weights += g.x.taps * VECTORS) {
      const int z = window.z + kz * g.z.dilation;
      const int y = window.y + ky * g.y.dilation;
      if (is_inside(g, z, y, 0))
        add_row(input + input_offset(g, window.image, z, y, 0), window.x, weights, g, sums);
    }
  }
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    UNROLL for (int v = 0; v < VECTORS; ++v) totals[v][p] = sums[p][v];
  }
}

// weights: [block][tap][BLOCK]. The last block ends with the channels, and may overlap its
// neighbour, so every vector is whole.
APART void convolve_tiles(index_t first_pixel, global const input_t* restrict input,
                          global const floatv* restrict weights,
                          global const int* restrict constants, Ends ends, struct Geometry g,
                          struct Epilogue epilogue) {
  const int taps = g.z.taps * g.y.taps * g.x.taps;
  Position window = window_of(g, first_pixel);
  const index_t row = output_pixel(g, first_pixel);

  for (int x = 0; x < g.x.output; x += PIXELS, window.x += PIXELS * g.x.stride) {
    for (int column = 0; column < g.groups; column += BLOCK) {
      const int channel = min(column, g.groups - BLOCK);
      floatv totals[VECTORS][PIXELS];
      sum_tile(input + channel, weights + (index_t)(column / LANES) * taps, g, window, totals);

      ROLLED for (int v = 0; v < VECTORS; ++v) {
        const Channels channels = load_channels(constants, epilogue, column + v * LANES);
        ROLLED for (int p = 0; p < min(g.x.output - x, PIXELS); ++p) {
          const Ends at = ends_at(ends, g, row + (index_t)(x + p) * g.x.step, channel + v * LANES);
          store_vector(at, LANES, convert_sumv(totals[v][p]), channels, epilogue, constants);
        }
      }
    }
  }
}

kernel void convolve_row(global const input_t* input, global const floatv* weights,
                         global const int* constants, global output_t* output,
                         global const operand_t* operand, struct Geometry g,
                         struct Epilogue epilogue) {
  const Ends ends = {output, operand};
  convolve_tiles(get_global_id(0) * g.x.output, input, weights, constants, ends, g, epilogue);
}

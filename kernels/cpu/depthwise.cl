// Depthwise convolution for CPUs. A work-item computes one row of the output, in tiles of PIXELS
// neighbours by VECTORS vectors of channels. It reads the input in place: memory bounds these
// layers.

#include "cpu/vectors.cl"

// Adds one row of taps. `x` is the first pixel's first cell in the input's `row`. With `is_clear`,
// no tap of the tile falls on padding.
INLINE void add_taps(global const input_t* row, global const floatv* weights, struct Geometry g,
                     int x, bool is_clear, floatv sums[PIXELS][VECTORS]) {
  const ptrdiff_t pitch = (ptrdiff_t)g.x.stride * g.input_pitch;
  ROLLED for (int kx = 0; kx < g.x.taps; ++kx, x += g.x.dilation, weights += VECTORS) {
    global const input_t* cell = row + (ptrdiff_t)x * g.input_pitch;
    UNROLL for (int p = 0; p < PIXELS; ++p) {
      if (!is_clear && (uint)(x + p * g.x.stride) >= (uint)g.x.input) continue;
      UNROLL for (int v = 0; v < VECTORS; ++v) {
        sums[p][v] +=
            load_floats(cell + p * pitch + v * LANES, g.input_flip, g.input_zero) * weights[v];
      }
    }
  }
}

INLINE void sum_tile(global const input_t* input, global const floatv* weights, struct Geometry g,
                     Position window, floatv totals[PIXELS][VECTORS]) {
  const int reach = (PIXELS - 1) * g.x.stride + (g.x.taps - 1) * g.x.dilation;
  const bool is_clear = window.x >= 0 && window.x + reach < g.x.input;
  floatv sums[PIXELS][VECTORS];
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    UNROLL for (int v = 0; v < VECTORS; ++v) sums[p][v] = 0;
  }
  for (int kz = 0; kz < g.z.taps; ++kz) {
    for (int ky = 0; ky < g.y.taps; ++ky, weights += g.x.taps * VECTORS) {
      const int z = window.z + kz * g.z.dilation;
      const int y = window.y + ky * g.y.dilation;
      if (!is_inside(g, z, y, 0)) continue;
      global const input_t* row = input + input_offset(g, window.image, z, y, 0);
      if (is_clear) {
        add_taps(row, weights, g, window.x, true, sums);
      } else {
        add_taps(row, weights, g, window.x, false, sums);
      }
    }
  }
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    UNROLL for (int v = 0; v < VECTORS; ++v) totals[p][v] = sums[p][v];
  }
}

// weights: [block][tap][BLOCK]. The last block ends with the channels, and may overlap its
// neighbour, so every vector is whole.
kernel void convolve_row(global const input_t* restrict input,
                         global const floatv* restrict weights,
                         global const int* restrict constants, global output_t* restrict output,
                         global const operand_t* restrict operand, struct Geometry g,
                         struct Epilogue epilogue) {
  const index_t first_pixel = get_global_id(0) * g.x.output;
  const int taps = g.z.taps * g.y.taps * g.x.taps;
  Position window = window_of(g, first_pixel);
  const Ends ends = {output, operand};
  const index_t row = output_pixel(g, first_pixel);

  for (int x = 0; x < g.x.output; x += PIXELS, window.x += PIXELS * g.x.stride) {
    for (int column = 0; column < g.groups; column += BLOCK) {
      const int channel = min(column, g.groups - BLOCK);
      floatv totals[PIXELS][VECTORS];
      sum_tile(input + channel, weights + (index_t)(column / LANES) * taps, g, window, totals);

      ROLLED for (int v = 0; v < VECTORS; ++v) {
        const Channels channels = load_channels(constants, epilogue, column + v * LANES);
        ROLLED for (int p = 0; p < min(g.x.output - x, PIXELS); ++p) {
          const Ends at = ends_at(ends, g, row + (index_t)(x + p) * g.x.step, channel + v * LANES);
          const operandv own = READS_OPERAND ? VECTOR(vload)(0, at.operand) : (operandv)0;
          store_results(at.output, finish_with(own, convert_sumv(totals[p][v]), channels, epilogue,
                                               constants));
        }
      }
    }
  }
}

// Convolution from registers alone, for any shape and device.
//
// A work-item computes PIXELS output pixels by VECTORS vectors of channels. With DEPTHWISE, every
// output channel has one input channel, and the vectors run across the groups. With DOTS, an
// input is a word of four bytes, which the host counts channels in, and whose zero point it has
// taken into the bias.

#include "common/bytes.cl"
#include "common/geometry.cl"

#if DOTS
typedef int element_t;
#else
typedef input_t element_t;
#endif

#if DOTS
typedef intv weightv;
#elif INPUT >= BYTE
typedef VECTOR(short) weightv;  // less their zero points
#else
typedef floatv weightv;
#endif

#define BLOCK (VECTORS * LANES)

#if DEPTHWISE
// The input of each output channel from `channel` on.
INLINE inputv load_depthwise(global const input_t* cell, struct Geometry g, int channel) {
#if ALIGNED
  return load_lanes(cell + channel, LANES, true);
#else
  const int multiplier = g.group_outputs / g.group_inputs;
  LANES_OF(inputv, input_t) stored;
  UNROLL for (int i = 0; i < LANES; ++i) {
    stored.lane[i] = cell[min(channel + i, g.group_outputs - 1) / multiplier];
  }
  return stored.all;
#endif
}
#endif

// weights: [group][block][tap][input][BLOCK]. padding: one group's cell that holds real zeros.
kernel void convolve_direct(global const element_t* restrict input,
                            global const weightv* restrict weights,
                            global const int* restrict constants, global output_t* restrict output,
                            global const operand_t* restrict operand, struct Geometry g,
                            struct Epilogue epilogue, global const element_t* restrict padding) {
  const int group_blocks = (g.group_outputs + BLOCK - 1) / BLOCK;
  const int blocks = g.groups * group_blocks;
  const index_t item = get_global_id(0);
  const index_t first_pixel = item / blocks * PIXELS;
  if (first_pixel >= g.pixels) return;
  const int block = item % blocks;
  const int group = block / group_blocks;
  const int channel = block % group_blocks * BLOCK;
  const int inputs = DEPTHWISE ? 1 : g.group_inputs;
  weights += (index_t)block * g.z.taps * g.y.taps * g.x.taps * inputs * VECTORS;
  input += group * g.group_inputs;

  Position windows[PIXELS];
  sumv sums[PIXELS][VECTORS];
  UNROLL for (int p = 0; p < PIXELS; ++p) {
    windows[p] = window_of(g, min(first_pixel + p, (index_t)g.pixels - 1));
    UNROLL for (int v = 0; v < VECTORS; ++v) sums[p][v] = 0;
  }

  for (int kz = 0; kz < g.z.taps; ++kz) {
    for (int ky = 0; ky < g.y.taps; ++ky) {
      for (int kx = 0; kx < g.x.taps; ++kx) {
        global const element_t* cells[PIXELS];
        UNROLL for (int p = 0; p < PIXELS; ++p) {
          const int z = windows[p].z + kz * g.z.dilation;
          const int y = windows[p].y + ky * g.y.dilation;
          const int x = windows[p].x + kx * g.x.dilation;
          cells[p] =
              is_inside(g, z, y, x) ? input + input_offset(g, windows[p].image, z, y, x) : padding;
        }
        for (int i = 0; i < inputs; ++i, weights += VECTORS) {
          UNROLL for (int p = 0; p < PIXELS; ++p) {
#if DEPTHWISE
            const sumv x = widen(load_depthwise(cells[p], g, channel), g.input_flip, g.input_zero);
#elif DOTS
            const int x = cells[p][i] ^ (g.input_flip ^ 128) * 0x01010101U;
#else
            const sum_t x = widen_one(cells[p][i], g.input_flip, g.input_zero);
#endif
            UNROLL for (int v = 0; v < VECTORS; ++v) {
              sums[p][v] = add_lane_products(sums[p][v], (sumv)x, convert_sumv(weights[v]));
            }
          }
        }
      }
    }
  }

  const Ends ends = {output, operand};
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const Channels channels = load_channels(constants, epilogue, block * BLOCK + v * LANES);
    UNROLL for (int p = 0; p < PIXELS; ++p) {
      if (first_pixel + p >= g.pixels) continue;
      store_channels(ends, g, first_pixel + p, group, channel + v * LANES, sums[p][v], channels,
                     epilogue, constants);
    }
  }
}

// Convolution on mma.sync for layers with so few pixels that their time is that of loading the
// weights. Small tiles spread those over all multiprocessors, and a tile's K is split among WARPS
// warps, which load their operands straight into registers and add their sums in a fixed order.
//
// A step of K is four pieces of 16 bytes. A lane takes a whole piece of a pixel and of a channel:
// the order of K within a step is free, as long as both operands agree.

#include "common/geometry.cl"
#include "nvidia/hopper.cl"

#define BLOCKS_DOWN (TILE_PIXELS / 16)
#define BLOCKS_ACROSS (TILE_CHANNELS / 8)
#define PIECE_ELEMENTS (16 / (int)sizeof(input_t))
#define PAIRS_ACROSS (TILE_CHANNELS / 2)
#define PAIRS_PITCH (PAIRS_ACROSS + 4)  // spreads a warp's rows over the banks

typedef struct {
  uint4 inputs[2 * BLOCKS_DOWN], weights[BLOCKS_ACROSS];
} Step;

// One of a lane's pixels: the cell under its first tap.
typedef struct {
  Position place;
  global const input_t* cell;
} Window;

// `piece` counts over the taps.
INLINE void load_inputs(Step* step, struct Geometry g, const Window* windows, uint piece) {
  const uint tap = piece / (g.group_inputs / PIECE_ELEMENTS);
  const int z = tap / g.x.taps / g.y.taps % g.z.taps * g.z.dilation;
  const int y = tap / g.x.taps % g.y.taps * g.y.dilation;
  const int x = tap % g.x.taps * g.x.dilation;
  const index_t offset = input_offset(g, 0, z, y, x) - (index_t)g.input_start +
                         (int)(piece * PIECE_ELEMENTS - tap * g.group_inputs);
  const bool has_tap = tap < g.z.taps * g.y.taps * g.x.taps;
  const uint4 padding = INPUT == BYTE ? (g.input_zero ^ g.input_flip) * 0x01010101U : 0;
  UNROLL for (int i = 0; i < 2 * BLOCKS_DOWN; ++i) {
    const Position at = windows[i].place;
    const bool has_cell = has_tap & is_inside(g, at.z + z, at.y + y, at.x + x);
    step->inputs[i] = has_cell ? *(global const uint4*)(windows[i].cell + offset) : padding;
  }
}

INLINE void multiply_step(const Step* step, sum_t sums[BLOCKS_DOWN][BLOCKS_ACROSS][4]) {
  UNROLL for (int m = 0; m < BLOCKS_DOWN; ++m) {
    const uint4 upper = step->inputs[2 * m];
    const uint4 lower = step->inputs[2 * m + 1];
    const uint x[8] = {upper.x, lower.x, upper.y, lower.y, upper.z, lower.z, upper.w, lower.w};
    UNROLL for (int n = 0; n < BLOCKS_ACROSS; ++n) {
      const uint4 piece = step->weights[n];
      const uint w[4] = {piece.x, piece.y, piece.z, piece.w};
      multiply_block(sums[m][n], x, w);
      multiply_block(sums[m][n], x + 4, w + 2);
    }
  }
}

// weights: [channel tile][step][channel][piece]. The host defines the GEOMETRY, which turns all
// divisions into products.
kernel __attribute__((reqd_work_group_size(32 * WARPS, 1, 1))) void convolve_few_pixels(
    global const input_t* restrict input, global const uint4* restrict weights,
    global const int* restrict constants, global output_t* restrict output,
    global const operand_t* restrict operand, struct Geometry unused, struct Epilogue epilogue) {
  local sumv parts[WARPS][TILE_PIXELS][PAIRS_PITCH];
  // Only the second build tells ptxas not to spare registers, which would make loads take turns.
  PTX(SM_90A::);
  const struct Geometry g = {GEOMETRY};
  const uint item = get_local_id(0);
  const uint lane = item % 32;
  const uint warp = item / 32;
  const uint channel_tile = (uint)get_group_id(0) % CHANNEL_TILES;
  const uint first_pixel = (uint)get_group_id(0) / CHANNEL_TILES * TILE_PIXELS;
  const uint first_step = warp * BATCHES * AT_ONCE;
  weights += ((size_t)channel_tile * WARPS * BATCHES * AT_ONCE + first_step) * TILE_CHANNELS * 4;
  const int channel = channel_tile * TILE_CHANNELS + item % PAIRS_ACROSS * 2;
  const Channels channels = load_channels(constants, epilogue, channel);

  Window windows[2 * BLOCKS_DOWN];
  UNROLL for (int i = 0; i < 2 * BLOCKS_DOWN; ++i) {
    const Position at = window_of(g, min(first_pixel + 8 * i + lane / 4, (uint)g.pixels - 1));
    windows[i] = (Window){at, input + input_offset(g, at.image, at.z, at.y, at.x)};
  }
  sum_t sums[BLOCKS_DOWN][BLOCKS_ACROSS][4] = {{{0}}};
#pragma unroll 1
  for (uint first = 0; first < BATCHES * AT_ONCE; first += AT_ONCE) {
    Step steps[AT_ONCE];
    UNROLL for (int i = 0; i < AT_ONCE; ++i) {
      UNROLL for (int n = 0; n < BLOCKS_ACROSS; ++n) {
        steps[i].weights[n] = weights[((first + i) * BLOCKS_ACROSS + n) * 32 + lane];
      }
      load_inputs(&steps[i], g, windows, (first_step + first + i) * 4 + lane % 4);
    }
    UNROLL for (int i = 0; i < AT_ONCE; ++i) multiply_step(&steps[i], sums);
  }

  UNROLL for (int i = 0; i < 2 * BLOCKS_DOWN; ++i) {
    UNROLL for (int n = 0; n < BLOCKS_ACROSS; ++n) {
      const sum_t* pair = sums[i / 2][n] + i % 2 * 2;
      parts[warp][8 * i + lane / 4][4 * n + lane % 4] = (sumv)(pair[0], pair[1]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (uint first = 0; first < TILE_PIXELS; first += 32 * WARPS / PAIRS_ACROSS) {
    const uint row = first + item / PAIRS_ACROSS;
    if (row >= TILE_PIXELS || first_pixel + row >= (uint)g.pixels) return;
    sumv sum = parts[0][row][item % PAIRS_ACROSS];
    UNROLL for (int i = 1; i < WARPS; ++i) sum += parts[i][row][item % PAIRS_ACROSS];
    const Ends ends = {output, operand};
    store_channels(ends, g, first_pixel + row, 0, channel, sum, channels, epilogue, constants);
  }
}

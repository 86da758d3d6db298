// Implicit GEMM on mma.sync, for sm_80 and later: 16-bit floats, 8-bit, and float32 as TF32.
//
// A step of K is 64 bytes of each row, in four pieces of 16. STAGES steps are in flight through
// cp.async. A warp keeps WARP_PIXELS by WARP_CHANNELS sums. The host orders the weights' columns
// so that a lane ends up with 8 neighbouring channels out of every 32.

#include "common/gemm.cl"
#include "nvidia/ptx.cl"

#define WARPS_ACROSS (TILE_CHANNELS / WARP_CHANNELS)
#define ITEMS (32 * WARPS_ACROSS * (TILE_PIXELS / WARP_PIXELS))
#define ROW_BYTES 64
#define INPUT_COPIES (TILE_PIXELS * 4 / ITEMS)
#define WEIGHT_PIECES (TILE_CHANNELS * 4)
#define STAGE_BYTES ((TILE_PIXELS + TILE_CHANNELS) * ROW_BYTES)
#define BLOCKS_DOWN (WARP_PIXELS / 16)
#define BLOCKS_ACROSS (WARP_CHANNELS / 8)

// Pieces are permuted within their row, so that 8 rows of one piece fall in different banks.
INLINE uint piece_offset(int row, int piece) {
  return row * ROW_BYTES + (piece ^ row / 2 % 4) * 16;
}

// A float32 is rounded to TF32, as the host has done to the weights.
INLINE uint operand_bits(uint stored) {
#if INPUT == FLOAT32
  __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(stored) : "f"(as_float(stored)));
#endif
  return stored;
}

INLINE void multiply_step(uint inputs, uint weights, int lane,
                          sum_t sums[BLOCKS_DOWN][BLOCKS_ACROSS][4]) {
  UNROLL for (int piece = 0; piece < 4; piece += 2) {
    uint w[BLOCKS_ACROSS * 2];
    UNROLL for (int n = 0; n < BLOCKS_ACROSS; n += 2) {
      load_matrices(w + 2 * n, weights + n * 8 * ROW_BYTES +
                                   piece_offset(lane / 16 * 8 + lane % 8, piece + lane / 8 % 2));
    }
    UNROLL for (int m = 0; m < BLOCKS_DOWN; ++m) {
      uint x[4];
      load_matrices(x, inputs + m * 16 * ROW_BYTES + piece_offset(lane % 16, piece + lane / 16));
      UNROLL for (int i = 0; i < 4; ++i) x[i] = operand_bits(x[i]);
      UNROLL for (int n = 0; n < BLOCKS_ACROSS; ++n) multiply_block(sums[m][n], x, w + 2 * n);
    }
  }
}

#ifdef OWN_INPUTS
// Where the host has merged groups, a NaN or an infinity in one meets the zero weights of the
// others, and makes their sums NaN. This takes only the OWN_INPUTS of the column's own group.
INLINE float own_sum(global const input_t* input, global const uint4* weights,
                     global const int4* table, struct Geometry g, Tile tile, Row row, int column) {
  const int piece_elements = 16 / sizeof(input_t);
  const int first_own = (tile.first_channel + column) / OWN_OUTPUTS * OWN_INPUTS;
  const int weight_row = column / 32 * 32 + column % 8 / 2 * 8 + column % 32 / 8 * 2 + column % 2;
  float sum = 0;
#pragma unroll 1
  for (int piece = 4 * tile.first_step; piece < 4 * tile.end_step; ++piece) {
    if (!reaches(g, row, table[piece])) continue;
    global const input_t* x = input + (row.offset + table[piece].s3);
    global const input_t* w = (global const input_t*)(weights + piece / 4 * WEIGHT_PIECES +
                                                      piece_offset(weight_row, piece % 4) / 16);
    const int first = piece * piece_elements % g.group_inputs - first_own;
#pragma unroll 1
    for (int i = max(-first, 0); i < min(OWN_INPUTS - first, piece_elements); ++i) {
      const float value = as_float(operand_bits(as_uint(widen_one(x[i], 0, 0))));
      sum = fma(value, widen_one(w[i], 0, 0), sum);
    }
  }
  return sum;
}

INLINE bool has_nan(const float* sums, int count) {
  bool found = false;
  UNROLL for (int i = 0; i < count; ++i) found |= sums[i] != sums[i];
  return found;
}
#endif

// weights: [block][step], each as it lies in local memory. padding: 16 bytes of real zeros.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_mma(
    global const input_t* restrict input, global const uint4* restrict weights,
    global const int* restrict constants, global destination_t* restrict output,
    global const operand_t* restrict operand, struct Geometry g, struct Epilogue epilogue,
    global const int4* restrict table, int steps, global const input_t* restrict padding) {
  local uint4 memory[STAGES * STAGE_BYTES / 16];
  const uint ring = local_address(memory);
  const int item = get_local_id(0);
  const int lane = item % 32;
  const int warp_row = item / 32 / WARPS_ACROSS * WARP_PIXELS;
  const int warp_column = item / 32 % WARPS_ACROSS * WARP_CHANNELS;
  const Tile tile = tile_of_work_group(g, steps);
  const int own_steps = tile.end_step - tile.first_step;
  weights += (index_t)tile.block * steps * WEIGHT_PIECES;
  global const uint4* next_weights = weights + (index_t)tile.first_step * WEIGHT_PIECES + item;
  global const int4* next_piece = table + tile.first_step * 4 + item % 4;

  Row rows[INPUT_COPIES];
  UNROLL for (int c = 0; c < INPUT_COPIES; ++c) rows[c] = row_of(g, tile, (item + c * ITEMS) / 4);
  sum_t sums[BLOCKS_DOWN][BLOCKS_ACROSS][4] = {{{0}}};
  int4 piece = *next_piece;

  // Each turn starts the copies of one step, and multiplies the step STAGES - 1 before it.
  int stage = 0;
  for (int step = 0; step < own_steps + STAGES - 1; ++step) {
    WAIT_FOR_COPIES(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (step < own_steps) {
      const uint to = ring + stage * STAGE_BYTES;
      UNROLL for (int c = 0; c < INPUT_COPIES; ++c) {
        copy_async_cached(
            to + c * ITEMS * 16 + piece_offset(item / 4, item % 4),
            reaches(g, rows[c], piece) ? input + (rows[c].offset + piece.s3) : padding);
      }
      UNROLL for (int first = 0; first < WEIGHT_PIECES; first += ITEMS) {
        if (WEIGHT_PIECES % ITEMS == 0 || first + item < WEIGHT_PIECES) {
          copy_async(to + TILE_PIXELS * ROW_BYTES + (first + item) * 16, next_weights + first);
        }
      }
      next_weights += WEIGHT_PIECES;
      next_piece += 4;
      piece = *next_piece;
    }
    commit_copies();
    stage = stage + 1 == STAGES ? 0 : stage + 1;
    if (step >= STAGES - 1) {
      const uint from = ring + stage * STAGE_BYTES;
      multiply_step(from + warp_row * ROW_BYTES, from + (TILE_PIXELS + warp_column) * ROW_BYTES,
                    lane, sums);
    }
  }

#ifdef OWN_INPUTS
  if (has_nan(sums[0][0], BLOCKS_DOWN * BLOCKS_ACROSS * 4)) {
#pragma unroll 1
    for (int i = 0; i < 2 * BLOCKS_DOWN * BLOCKS_ACROSS / 4; ++i) {
      const int row = warp_row + i % (2 * BLOCKS_DOWN) * 8 + lane / 4;
      const int column = warp_column + i / (2 * BLOCKS_DOWN) * 32 + lane % 4 * 8;
      float8 own = 0;
#pragma unroll 1
      for (int j = 0; j < 8; ++j) {
        const float sum = own_sum(input, weights, table, g, tile, row_of(g, tile, row), column + j);
        own = (float8)(own.s1234, own.s567, sum);
      }
      store_sums(output, operand, g, tile, row, column, own,
                 load_channels(constants, epilogue, tile.block * TILE_CHANNELS + column), epilogue,
                 constants);
    }
    return;
  }
#endif
  UNROLL for (int n = 0; n < BLOCKS_ACROSS; n += 4) {
    const int column = warp_column + n * 8 + lane % 4 * 8;
    const Channels channels =
        load_channels(constants, epilogue, tile.block * TILE_CHANNELS + column);
    UNROLL for (int eighth = 0; eighth < 2 * BLOCKS_DOWN; ++eighth) {
      LANES_OF(sumv, sum_t) own;
      UNROLL for (int i = 0; i < 8; ++i) {
        own.lane[i] = sums[eighth / 2][n + i / 2][eighth % 2 * 2 + i % 2];
      }
      store_sums(output, operand, g, tile, warp_row + eighth * 8 + lane / 4, column, own.all,
                 channels, epilogue, constants);
    }
  }
}

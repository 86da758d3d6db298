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
#if INPUT == FLOAT32
      UNROLL for (int i = 0; i < 4; ++i) {
        __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(x[i]) : "f"(as_float(x[i])));
      }
#endif
      UNROLL for (int n = 0; n < BLOCKS_ACROSS; ++n) multiply_block(sums[m][n], x, w + 2 * n);
    }
  }
}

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
  weights += ((index_t)tile.block * steps + tile.first_step) * WEIGHT_PIECES + item;
  table += tile.first_step * 4 + item % 4;

  Row rows[INPUT_COPIES];
  UNROLL for (int c = 0; c < INPUT_COPIES; ++c) rows[c] = row_of(g, tile, (item + c * ITEMS) / 4);
  sum_t sums[BLOCKS_DOWN][BLOCKS_ACROSS][4] = {{{0}}};
  int4 piece = *table;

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
          copy_async(to + TILE_PIXELS * ROW_BYTES + (first + item) * 16, weights + first);
        }
      }
      weights += WEIGHT_PIECES;
      table += 4;
      piece = *table;
    }
    commit_copies();
    stage = stage + 1 == STAGES ? 0 : stage + 1;
    if (step >= STAGES - 1) {
      const uint from = ring + stage * STAGE_BYTES;
      multiply_step(from + warp_row * ROW_BYTES, from + (TILE_PIXELS + warp_column) * ROW_BYTES,
                    lane, sums);
    }
  }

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

// Implicit GEMM through local memory, in plain OpenCL C 1.2.
//
// A work-item keeps ITEM_PIXELS by ITEM_CHANNELS sums, in blocks of 4 by 4 that are spread over
// the tile, so that neighbours read neighbouring vectors. While one step of K is multiplied, the
// next is fetched into registers. With ALIGNED, a piece of K is four channels; otherwise one.

#include "common/gemm.cl"

#if INPUT == BYTE
typedef short4 weightv;  // less their zero points
#else
typedef float4 weightv;
#endif

#define ITEMS_DOWN (TILE_PIXELS / ITEM_PIXELS)
#define ITEMS_ACROSS (TILE_CHANNELS / ITEM_CHANNELS)
#define ITEMS (ITEMS_DOWN * ITEMS_ACROSS)
#define STEP_VECTORS (STEP / 4)
#define ROWS_AT_ONCE (ITEMS / STEP_VECTORS)
#define INPUT_FETCHES (TILE_PIXELS / ROWS_AT_ONCE)
#define WEIGHT_VECTORS (STEP * TILE_CHANNELS / 4)
#define WEIGHT_FETCHES ((WEIGHT_VECTORS + ITEMS - 1) / ITEMS)
#define PIECES (ALIGNED ? 1 : 4)           // in a vector of K
#define INPUT_PITCH (TILE_PIXELS / 4 + 1)  // in vectors; the extra one spreads writes over banks
// 32 neighbouring work-items cover 8 across by 4 down, which takes the fewest local reads.
#define BAND (ITEMS_ACROSS < 8 ? ITEMS_ACROSS : 8)

INLINE inputv fetch_inputs(global const input_t* input, struct Geometry g, Row row,
                           const int4* pieces) {
  const input_t zero = g.input_zero ^ g.input_flip;
#if ALIGNED
  if (!reaches(g, row, pieces[0])) return (inputv)zero;
  return load_lanes(input + (row.offset + pieces[0].s3), 4, true);
#else
  LANES_OF(inputv, input_t) stored;
  UNROLL for (int i = 0; i < 4; ++i) {
    stored.lane[i] = reaches(g, row, pieces[i]) ? input[row.offset + pieces[i].s3] : zero;
  }
  return stored.all;
#endif
}

INLINE void multiply_step(local const sumv* inputs, local const sumv* weights,
                          sumv sums[ITEM_PIXELS][ITEM_CHANNELS / 4]) {
  UNROLL for (int k = 0; k < STEP; ++k) {
    sumv w[ITEM_CHANNELS / 4];
    UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
      w[c] = weights[k * TILE_CHANNELS / 4 + c * ITEMS_ACROSS];
    }
    UNROLL for (int p = 0; p < ITEM_PIXELS; p += 4) {
      const sumv x = inputs[k * INPUT_PITCH + p / 4 * ITEMS_DOWN];
      UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
        sums[p + 0][c] += x.s0 * w[c];
        sums[p + 1][c] += x.s1 * w[c];
        sums[p + 2][c] += x.s2 * w[c];
        sums[p + 3][c] += x.s3 * w[c];
      }
    }
  }
}

// weights: [block][k][TILE_CHANNELS]. The table has a spare step at its end.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_tiled(
    global const input_t* restrict input, global const weightv* restrict weights,
    global const int* restrict constants, global destination_t* restrict output, struct Geometry g,
    struct Epilogue epilogue, global const int4* restrict table, int steps) {
  local sumv input_tile[2][STEP * INPUT_PITCH];
  local sumv weight_tile[2][WEIGHT_VECTORS];
  const int item = get_local_id(0);
  const int across = item % BAND + item / (BAND * ITEMS_DOWN) * BAND;
  const int down = item / BAND % ITEMS_DOWN;
  const int fetched_k = item % STEP_VECTORS * 4;
  const int fetched_row = item / STEP_VECTORS;
  const Tile tile = tile_of_work_group(g, steps);
  weights += ((index_t)tile.block * steps + tile.first_step) * WEIGHT_VECTORS + item;
  table += (tile.first_step * STEP + fetched_k) / 4 * PIECES;

  Row rows[INPUT_FETCHES];
  UNROLL for (int f = 0; f < INPUT_FETCHES; ++f) {
    rows[f] = row_of(g, tile, fetched_row + f * ROWS_AT_ONCE);
  }
  sumv sums[ITEM_PIXELS][ITEM_CHANNELS / 4];
  UNROLL for (int p = 0; p < ITEM_PIXELS; ++p) {
    UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) sums[p][c] = 0;
  }
  int4 pieces[PIECES];
  UNROLL for (int i = 0; i < PIECES; ++i) pieces[i] = table[i];

  // Each turn fetches one step and multiplies the one before.
  for (int step = tile.first_step; step <= tile.end_step; ++step) {
    const int side = step & 1;
    const bool fetches = step < tile.end_step;
    inputv next_inputs[INPUT_FETCHES];
    weightv next_weights[WEIGHT_FETCHES];
    if (fetches) {
      UNROLL for (int f = 0; f < INPUT_FETCHES; ++f) {
        next_inputs[f] = fetch_inputs(input, g, rows[f], pieces);
      }
      UNROLL for (int f = 0; f < WEIGHT_FETCHES; ++f) {
        if (WEIGHT_VECTORS % ITEMS == 0 || item + f * ITEMS < WEIGHT_VECTORS) {
          next_weights[f] = weights[f * ITEMS];
        }
      }
      weights += WEIGHT_VECTORS;
      table += STEP_VECTORS * PIECES;
      UNROLL for (int i = 0; i < PIECES; ++i) pieces[i] = table[i];
    }
    if (step > tile.first_step) {
      multiply_step(input_tile[!side] + down, weight_tile[!side] + across, sums);
    }
    if (fetches) {
      UNROLL for (int f = 0; f < INPUT_FETCHES; ++f) {
        const sumv x = widen(next_inputs[f], g.input_flip, g.input_zero);
        local sum_t* column = (local sum_t*)(input_tile[side] + fetched_k * INPUT_PITCH) +
                              fetched_row + f * ROWS_AT_ONCE;
        column[0] = x.s0;
        column[4 * INPUT_PITCH] = x.s1;
        column[8 * INPUT_PITCH] = x.s2;
        column[12 * INPUT_PITCH] = x.s3;
      }
      UNROLL for (int f = 0; f < WEIGHT_FETCHES; ++f) {
        if (WEIGHT_VECTORS % ITEMS == 0 || item + f * ITEMS < WEIGHT_VECTORS) {
          weight_tile[side][item + f * ITEMS] = convert_sumv(next_weights[f]);
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
    const int column = (across + c * ITEMS_ACROSS) * 4;
    const Channels channels =
        load_channels(constants, epilogue, tile.block * TILE_CHANNELS + column);
    UNROLL for (int p = 0; p < ITEM_PIXELS; ++p) {
      store_sums(output, g, tile, (down + p / 4 * ITEMS_DOWN) * 4 + p % 4, column, sums[p][c],
                 channels, epilogue, constants);
    }
  }
}

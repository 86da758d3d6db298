// Implicit GEMM through local memory, in plain OpenCL C 1.2.
//
// A work-item keeps ITEM_PIXELS by ITEM_CHANNELS sums, in blocks of 4 by 4 that are spread over
// the tile, so that neighbours read neighbouring vectors. While one step of K is multiplied, the
// next is fetched into registers. With ALIGNED, a piece of K is four channels; otherwise one.
//
// Unsigned bytes lose 128, and the bias makes up for that and for the zero point. Bytes are
// multiplied as floats, which GPUs do faster than integers. Every CARRY_STEPS steps,
// before a sum could stop being exact, it moves to an integer. With DOTS, a term of K is instead a
// word of four signed bytes, and the host counts channels in those.

#include "common/bytes.cl"
#include "common/gemm.cl"

#if DOTS
typedef int term_t;
typedef int4 termv;
typedef int element_t;
#else
typedef float term_t;
typedef float4 termv;
typedef input_t element_t;
#endif

// Four elements of K, in a form that nothing touches between the load and the step's end: any
// packing or unpacking would wait for the load before the products start.
#if DOTS || (INPUT == BYTE && !ALIGNED)
typedef int4 fetchedv;
#elif INPUT == BYTE
typedef uint fetchedv;
#elif IS_16_BIT_FLOAT(INPUT) && ALIGNED
typedef uint2 fetchedv;
#else
typedef inputv fetchedv;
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

INLINE fetchedv fetch_inputs(global const element_t* input, struct Geometry g, Row row,
                             const int4* pieces) {
  const uint zeros = (g.input_zero ^ g.input_flip) * 0x01010101U;
#if ALIGNED
  if (!reaches(g, row, pieces[0])) return (fetchedv)zeros;
  return *(global const fetchedv*)(input + (row.offset + pieces[0].s3));
#else
  element_t own[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    own[i] = reaches(g, row, pieces[i]) ? input[row.offset + pieces[i].s3] : (element_t)zeros;
  }
  return (fetchedv)(own[0], own[1], own[2], own[3]);
#endif
}

INLINE termv terms_of(fetchedv stored, struct Geometry g) {
  const int to_signed = (g.input_flip ^ 128) * 0x01010101U;
#if DOTS
  return stored ^ to_signed;
#elif INPUT == BYTE && ALIGNED && TILE_CHANNELS < 64
  return floats_of_word(stored, g.input_flip, 128);  // too few products to hide a conversion
#elif INPUT == BYTE && ALIGNED
  return convert_float4(as_char4(stored ^ to_signed));
#elif INPUT == BYTE
  return floats_of_bytes(as_uint4(stored ^ g.input_flip), 128);
#elif IS_16_BIT_FLOAT(INPUT)
  return widen(as_ushort4(stored), 0, 0);
#else
  return stored;
#endif
}

INLINE termv add_products(termv sums, term_t x, termv w) {
#if DOTS
  return (int4)(add_dot(sums.s0, x, w.s0), add_dot(sums.s1, x, w.s1), add_dot(sums.s2, x, w.s2),
                add_dot(sums.s3, x, w.s3));
#else
  return sums + x * w;
#endif
}

INLINE void multiply_step(local const termv* inputs, local const termv* weights,
                          termv sums[ITEM_PIXELS][ITEM_CHANNELS / 4]) {
  UNROLL for (int k = 0; k < STEP; ++k) {
    termv w[ITEM_CHANNELS / 4];
    UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
      w[c] = weights[k * TILE_CHANNELS / 4 + c * ITEMS_ACROSS];
    }
    UNROLL for (int p = 0; p < ITEM_PIXELS; p += 4) {
      const termv x = inputs[k * INPUT_PITCH + p / 4 * ITEMS_DOWN];
      UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
        sums[p + 0][c] = add_products(sums[p + 0][c], x.s0, w[c]);
        sums[p + 1][c] = add_products(sums[p + 1][c], x.s1, w[c]);
        sums[p + 2][c] = add_products(sums[p + 2][c], x.s2, w[c]);
        sums[p + 3][c] = add_products(sums[p + 3][c], x.s3, w[c]);
      }
    }
  }
}

// weights: [block][k][TILE_CHANNELS]. The table has a spare step at its end.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void convolve_tiled(
    global const element_t* restrict input, global const termv* restrict weights,
    global const int* restrict constants, global destination_t* restrict output,
    global const operand_t* restrict operand, struct Geometry g, struct Epilogue epilogue,
    global const int4* restrict table, int steps) {
  local termv input_tile[2][STEP * INPUT_PITCH];
  local termv weight_tile[2][WEIGHT_VECTORS];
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
  termv sums[ITEM_PIXELS][ITEM_CHANNELS / 4];
#ifdef CARRY_STEPS
  // Rarely touched. An offset that the compiler cannot know, though it is 0, keeps it in memory and
  // leaves the registers to the products.
  int4 carried_memory[ITEM_PIXELS * ITEM_CHANNELS / 4 + 1] = {0};
  volatile int4* carried = carried_memory + (steps < 0);
#endif
  UNROLL for (int p = 0; p < ITEM_PIXELS; ++p) {
    UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) sums[p][c] = 0;
  }
  // Loaded early, they also keep ptxas from giving up its prefetches to fit 128 registers.
  Channels channels = load_channels(constants, epilogue, tile.block * TILE_CHANNELS + across * 4);
  int4 pieces[PIECES];
  UNROLL for (int i = 0; i < PIECES; ++i) pieces[i] = table[i];

  // Each turn fetches one step and multiplies the one before.
  for (int step = tile.first_step; step <= tile.end_step; ++step) {
    const int side = step & 1;
    const bool fetches = step < tile.end_step;
    fetchedv next_inputs[INPUT_FETCHES];
    termv next_weights[WEIGHT_FETCHES];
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
        const termv x = terms_of(next_inputs[f], g);
        local term_t* column = (local term_t*)(input_tile[side] + fetched_k * INPUT_PITCH) +
                               fetched_row + f * ROWS_AT_ONCE;
        column[0] = x.s0;
        column[4 * INPUT_PITCH] = x.s1;
        column[8 * INPUT_PITCH] = x.s2;
        column[12 * INPUT_PITCH] = x.s3;
      }
      UNROLL for (int f = 0; f < WEIGHT_FETCHES; ++f) {
        if (WEIGHT_VECTORS % ITEMS == 0 || item + f * ITEMS < WEIGHT_VECTORS) {
          weight_tile[side][item + f * ITEMS] = next_weights[f];
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#ifdef CARRY_STEPS
    if (step % CARRY_STEPS != 0 || step == tile.first_step || !fetches) continue;
    UNROLL for (int p = 0; p < ITEM_PIXELS; ++p) {
      UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
        carried[c * ITEM_PIXELS + p] += convert_int4(sums[p][c]);
        sums[p][c] = 0;
      }
    }
#endif
  }

  UNROLL for (int c = 0; c < ITEM_CHANNELS / 4; ++c) {
    const int column = (across + c * ITEMS_ACROSS) * 4;
    if (c > 0) channels = load_channels(constants, epilogue, tile.block * TILE_CHANNELS + column);
    UNROLL for (int p = 0; p < ITEM_PIXELS; ++p) {
      sumv total = convert_sumv(sums[p][c]);
#ifdef CARRY_STEPS
      total += carried[c * ITEM_PIXELS + p];
#endif
      store_sums(output, operand, g, tile, (down + p / 4 * ITEMS_DOWN) * 4 + p % 4, column, total,
                 channels, epilogue, constants);
    }
  }
}

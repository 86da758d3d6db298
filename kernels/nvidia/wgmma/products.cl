// A tile's products. A run is the taps that share both a patch and a stage of weights.
//
// A float32 is three bfloat16 parts, and six of their nine products carry all that float32 keeps.
// Tensor cores cut their sums short rather than round them. So each run starts from zero with its
// smallest products, and is then added to the tile's sums in float32.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#if INPUT == FLOAT32
#define PRODUCTS 6
constant int kWeightPart[PRODUCTS] = {0, 2, 1, 0, 1, 0};
constant int kInputPart[PRODUCTS] = {2, 0, 1, 1, 0, 0};
#else
#define PRODUCTS 1
constant int kWeightPart[PRODUCTS] = {0};
constant int kInputPart[PRODUCTS] = {0};
#endif

// For each tap of a round: its first cell in its patch, and whether it is that patch's last tap.
constant uint kTapCell[TAPS] = {TAP_CELLS};
constant int kEndsPatch[TAPS] = {ENDS_PATCH};

typedef struct {
  uint first, taps;
  uint in_step;  // its first tap's place in its stage of weights
} Run;

// The `empty` barriers of stages that products in flight still read; 0 for none.
typedef struct {
  uint patch, weights;
} Held;

INLINE void release(Held held, uint item) {
  if (item == 0 && held.patch != 0) arrive(held.patch);
  if (item == 0 && held.weights != 0) arrive(held.weights);
}

INLINE void multiply_run(sum_t* sums, uint weights, uint patch, Run run, bool accumulates) {
  const ulong rows = describe_operand(weights, CELL_BYTES, 8 * CELL_BYTES);
  const ulong columns = TRANSPOSES_COLUMNS
                            ? describe_planes(patch, 64 * CELL_BYTES)
                            : describe_operand(patch, CELL_BYTES, COLUMN_GROUP_CELLS * CELL_BYTES);
  const uint column_step = TRANSPOSES_COLUMNS ? 16 * 128 : 32;
  begin_products();
  UNROLL for (int product = 0; product < PRODUCTS; ++product) {
    UNROLL for (int tap = 0; tap < STEP_TAPS; ++tap) {
      if (tap >= run.taps) continue;
      const uint row_byte = (run.in_step + tap) * TAP_BYTES + kWeightPart[product] * MATRIX_BYTES;
      const uint column_byte =
          kTapCell[run.first + tap] * CELL_BYTES + kInputPart[product] * PART_BYTES;
      UNROLL for (int k = 0; k < K_STEPS; ++k) {
        multiply(sums, rows + (row_byte + 32 * k) / 16,
                 columns + (column_byte + column_step * k) / 16,
                 accumulates | (product + tap + k > 0));
      }
    }
  }
  commit_products();
}

// A warpgroup's place in both rings.
typedef struct {
  Cursor patch, step;
  Held held;
} Progress;

INLINE void take_run(uint memory, Progress* at, sum_t* sums, uint block, uint item, int round,
                     Run run) {
  const uint patch = at->patch.stage;
  const uint step = at->step.stage;
  const bool starts_patch =
      PHASES == 1 ? run.first == 0 : kEndsPatch[(run.first + TAPS - 1) % TAPS];
  const bool ends_patch =
      PHASES == 1 ? run.first + run.taps == TAPS : kEndsPatch[run.first + run.taps - 1];
  const bool ends_step = run.in_step + run.taps == STEP_TAPS;
  if (starts_patch) wait_for(memory + PATCH_FULL + 8 * patch, at->patch.parity);
  if (run.in_step == 0) wait_for(memory + WEIGHTS_FULL + 8 * step, at->step.parity);
  const uint weights = memory + WEIGHTS + step * STEP_BYTES + block * PARTS * MATRIX_BYTES;
  const uint cells = memory + PATCHES + patch * PATCH_BYTES;
  const Held used = {ends_patch ? memory + PATCH_EMPTY + 8 * patch : 0,
                     ends_step && !RESIDENT_WEIGHTS ? memory + WEIGHTS_EMPTY + 8 * step : 0};
#if INPUT == FLOAT32
  float run_sums[COLUMNS / 2] = {0};
  multiply_run(run_sums, weights, cells, run, false);
  WAIT_FOR_PRODUCTS(0);
  release(used, item);
  settle(run_sums);
  UNROLL for (int i = 0; i < COLUMNS / 2; ++i) sums[i] += run_sums[i];
  settle(sums);
#else
  multiply_run(sums, weights, cells, run, round + run.first > 0);
  WAIT_FOR_PRODUCTS(1);
  release(at->held, item);
  at->held = used;
#endif
  if (ends_patch) advance(&at->patch, PATCH_STAGES);
  if (ends_step) advance(&at->step, WEIGHT_STAGES);
}

// Starts all the products of the work-group's `index`-th tile. The last may still be in flight.
INLINE Held multiply_tile(uint memory, sum_t* sums, uint index, uint block, uint item) {
  Progress at = {cursor_at(index * TILE_PATCHES, PATCH_STAGES),
                 cursor_at(RESIDENT_WEIGHTS ? 0 : index * TILE_STEPS, WEIGHT_STAGES),
                 {0, 0}};
  UNROLL for (int i = 0; INPUT == FLOAT32 && i < COLUMNS / 2; ++i) sums[i] = 0;
#pragma unroll 1
  for (int round = 0; round < ROUNDS; ++round) {
#ifdef RUNS  // the host spells them out, which saves their overhead and lets their lengths differ
#define RUN(first, taps) \
  take_run(memory, &at, sums, block, item, round, (Run){first, taps, first % STEP_TAPS});
    RUNS
#else
#pragma unroll 1
    for (uint first = 0; first < TAPS; first += STEP_TAPS) {
      take_run(memory, &at, sums, block, item, round, (Run){first, STEP_TAPS, 0});
    }
#endif
  }
  return at.held;
}

INLINE void end_products(sum_t* sums, Held held, uint item) {
  if (INPUT == FLOAT32) return;
  WAIT_FOR_PRODUCTS(0);
  release(held, item);
  settle(sums);
}

// The rings in local memory that carry a work-group's patches and weights.

#pragma once

#include "nvidia/wgmma/tiles.cl"

#define CONSUMERS (TEAMS * BLOCKS)  // warpgroups; one more feeds them
#define PARTS (INPUT == FLOAT32 ? 3 : 1)
#define PART_BYTES (PATCH_BYTES / PARTS)
#define MATRIX_BYTES (64 * CELL_BYTES)  // of weights: one part of a block's tap
#define TAP_BYTES (BLOCKS * PARTS * MATRIX_BYTES)
#define STEP_BYTES (STEP_TAPS * TAP_BYTES)  // a stage of the weights' ring
#define TILE_STEPS (ROUNDS * TAPS / STEP_TAPS)
#define TILE_PATCHES (ROUNDS * PHASES)
#define BOX_CELLS (PATCH_PITCH * PATCH_ROWS * PATCH_PLANES)
#ifdef PROLOGUE
#define CHANGES_PATCHES 1
#else
#define CHANGES_PATCHES FILLS_PADDING
#endif
#define STAGED_RUNS (STORE != STORE_DENSE ? 0 : TEAMS == 1 ? 2 : TEAMS)  // see store_dense.cl

// Local memory, in bytes from its start. Each ring has a `full` and an `empty` barrier for each
// stage. A patch that needs its padding filled in, or a prologue, is `loaded` before it is full.
#define STAGING 0
#define PATCHES (STAGING + CONSUMERS * STAGING_BYTES)
#define WEIGHTS (PATCHES + PATCH_STAGES * PATCH_BYTES)
#define PATCH_FULL (WEIGHTS + WEIGHT_STAGES * STEP_BYTES)
#define PATCH_EMPTY (PATCH_FULL + 8 * PATCH_STAGES)
#define WEIGHTS_EMPTY (PATCH_EMPTY + 8 * PATCH_STAGES)
#define TURNS (WEIGHTS_EMPTY + 8 * (RESIDENT_WEIGHTS ? 0 : WEIGHT_STAGES))
#define RUN_EMPTY (TURNS + 8 * TEAMS)
#define WEIGHTS_FULL (RUN_EMPTY + 8 * STAGED_RUNS)
#define PATCH_LOADED (WEIGHTS_FULL + 8 * WEIGHT_STAGES)
#define OPERAND_FULL (PATCH_LOADED + 8 * (CHANGES_PATCHES ? PATCH_STAGES : 0))
#define SAW_INEXACT (OPERAND_FULL + 8 * (LOADS_OPERAND_BOXES ? CONSUMERS : 0))  // see repair.cl
#define RUN_BLOCKS (SAW_INEXACT + 4)
#define LOCAL_BYTES (RUN_BLOCKS + 4 * STAGED_RUNS)

// A place in a ring. The parity flips with each lap.
typedef struct {
  uint stage, parity;
} Cursor;

INLINE Cursor cursor_at(uint count, uint stages) {
  const Cursor cursor = {count % stages, count / stages & 1};
  return cursor;
}

INLINE void advance(Cursor* cursor, uint stages) {
  if (++cursor->stage < stages) return;
  cursor->stage = 0;
  cursor->parity ^= 1;
}

// A round is PATCH_CHUNKS chunks of channels under one depth tap, and has a patch for each phase:
// each set of taps whose inputs lie a whole number of strides apart.
typedef struct {
  int4 place;  // of its first cell
  int group;
  int chunk;  // its first, within the group
} Patch;

constant int kPhaseX[PHASES] = {PHASE_X};
constant int kPhaseY[PHASES] = {PHASE_Y};

INLINE Patch patch_at(Tile tile, uint round, uint phase) {
  const int depth_tap = round / CHANNEL_ROUNDS % DEPTH_ROUNDS;
  const int4 tap = (int4)(kPhaseX[phase], kPhaseY[phase], depth_tap * ((int4)(DILATIONS)).z, 0);
  const Patch patch = {window_of(tile.place) + tap, tile.channel_tile / GROUP_TILES % GROUPS,
                       round % CHANNEL_ROUNDS * PATCH_CHUNKS};
  return patch;
}

// Where a patch's cell lies in the input.
INLINE int4 cell_place(Patch patch, int x, uint row) {
  const int4 within = (int4)(x, row % PATCH_ROWS, row / PATCH_ROWS % PATCH_PLANES, 0);
  return patch.place + within * (int4)(CELL_STEPS);
}

INLINE void fill_cell(uint cell, uint item, uint padding) {
  UNROLL for (uint piece = 0; piece < CELL_BYTES / 16; ++piece) {
    store_piece(cell + (piece + item) * 16 % CELL_BYTES, (uint4)padding);
  }
}

// Feeds never touch the cells past a box, so a warpgroup writes them once. Where rows share their
// padding with the next, the last one's lies there. And a stray NaN would start needless repairs.
INLINE void prepare_patches(uint memory, uint item, uint padding) {
#if SHARES_PADDING || (REPAIRS && IS_16_BIT_FLOAT(INPUT))
  for (uint cell = PATCH_CHUNKS * BOX_CELLS + item; cell < PART_BYTES / CELL_BYTES; cell += 128) {
    for (int part = 0; part < PATCH_STAGES * PARTS; ++part) {
      fill_cell(memory + PATCHES + part * PART_BYTES + cell * CELL_BYTES, item, padding);
    }
  }
#endif
}

INLINE void load_step(uint memory, global const uchar* from, uint stage) {
  const uint full = memory + WEIGHTS_FULL + 8 * stage;
  arrive_and_expect(full, STEP_BYTES);
  load_bytes(memory + WEIGHTS + stage * STEP_BYTES, from, STEP_BYTES, full);
}

INLINE global const uchar* weights_of(Tensors t, uint id) {
  return t.weights + (size_t)(id % CHANNEL_TILES) * TILE_STEPS * STEP_BYTES;
}

// For one work-item, after the first tile's first `loaded` steps. Resident weights are loaded once,
// and serve all the work-group's tiles.
INLINE void feed_weights(uint memory, Tensors t, uint loaded) {
  Cursor cursor = cursor_at(loaded, WEIGHT_STAGES);
  FOR_EACH_TILE(id) {
    for (uint step = loaded; step < TILE_STEPS; ++step) {
      if (!RESIDENT_WEIGHTS) wait_for(memory + WEIGHTS_EMPTY + 8 * cursor.stage, cursor.parity ^ 1);
      load_step(memory, weights_of(t, id) + (size_t)step * STEP_BYTES, cursor.stage);
      advance(&cursor, WEIGHT_STAGES);
    }
    if (RESIDENT_WEIGHTS) return;
    loaded = 0;
  }
}

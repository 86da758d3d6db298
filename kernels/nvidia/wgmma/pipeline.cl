// The tiles of a work-group, and the rings in local memory that carry their operands.
// lib/variants/wgmma/tiling.h describes the sizes that the host defines.

#pragma once

#include "common/epilogue.cl"
#include "nvidia/hopper.cl"

#define CONSUMERS (TEAMS * BLOCKS)            // warpgroups; one more feeds them
#define TAP_BYTES (BLOCKS * 64 * CELL_BYTES)  // of weights
#define STEP_BYTES (STEP_TAPS * TAP_BYTES)    // a stage of the weights' ring
#define TILE_STEPS (ROUNDS * TAPS / STEP_TAPS)
#define TILE_PATCHES (ROUNDS * PHASES)

// Local memory, in bytes from its start. Each ring has a `full` and an `empty` barrier for each
// stage. A patch that needs its padding filled in is `loaded` before it is full.
#define STAGING 0
#define PATCHES (STAGING + CONSUMERS * STAGING_BYTES)
#define WEIGHTS (PATCHES + PATCH_STAGES * PATCH_BYTES)
#define PATCH_LOADED (WEIGHTS + WEIGHT_STAGES * STEP_BYTES)
#define PATCH_FULL (PATCH_LOADED + 8 * PATCH_STAGES)
#define PATCH_EMPTY (PATCH_FULL + 8 * PATCH_STAGES)
#define WEIGHTS_FULL (PATCH_EMPTY + 8 * PATCH_STAGES)
#define WEIGHTS_EMPTY (WEIGHTS_FULL + 8 * WEIGHT_STAGES)
#define TURNS (WEIGHTS_EMPTY + 8 * WEIGHT_STAGES)
#define LOCAL_BYTES (TURNS + 8 * TEAMS)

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

typedef struct {
  int4 place;         // x, y, z and image of its first output
  uint channel_tile;  // over all groups
} Tile;

// A work-group takes every WORK_GROUPS-th tile. Neighbours read the same pixels.
#define FOR_EACH_TILE(id) for (uint id = get_group_id(0); id < TILES; id += WORK_GROUPS)

INLINE Tile tile_at(uint id) {
  const uint column = id / CHANNEL_TILES;
  const uint row = column / TILES_X;
  const uint plane = row / TILES_Y;
  const Tile tile = {(int4)(column % TILES_X * TILE_WIDTH, row % TILES_Y * TILE_ROWS,
                            plane % TILES_Z * TILE_PLANES, plane / TILES_Z),
                     id % CHANNEL_TILES};
  return tile;
}

// The input cell under the first tap of a tile's first output.
INLINE int4 window_of(Tile tile, struct Geometry g) {
  return tile.place * (int4)(g.x.stride, g.y.stride, g.z.stride, 1) -
         (int4)(g.x.pad, g.y.pad, g.z.pad, 0);
}

// Where an output of the pass lies among the output tensor's pixels.
INLINE index_t pixel_at(int4 place, struct Geometry g) {
  const index_t plane = (index_t)place.w * g.z.extent + g.z.first + place.z * g.z.step;
  return (plane * g.y.extent + g.y.first + place.y * g.y.step) * g.x.extent + g.x.first +
         place.x * g.x.step;
}

// Four bytes of real zeros.
INLINE uint padding_word(struct Geometry g) { return (g.input_zero ^ g.input_flip) * 0x01010101U; }

// For one work-item. Resident weights are loaded once, and serve all the work-group's tiles.
INLINE void feed_weights(uint memory, global const uchar* weights) {
  Cursor cursor = {0, 0};
  FOR_EACH_TILE(id) {
    global const uchar* from = weights + (size_t)(id % CHANNEL_TILES) * TILE_STEPS * STEP_BYTES;
    for (int step = 0; step < TILE_STEPS; ++step, from += STEP_BYTES) {
      const uint full = memory + WEIGHTS_FULL + 8 * cursor.stage;
      if (!RESIDENT_WEIGHTS) wait_for(memory + WEIGHTS_EMPTY + 8 * cursor.stage, cursor.parity ^ 1);
      arrive_and_expect(full, STEP_BYTES);
      load_bytes(memory + WEIGHTS + cursor.stage * STEP_BYTES, from, STEP_BYTES, full);
      advance(&cursor, WEIGHT_STAGES);
    }
    if (RESIDENT_WEIGHTS) return;
  }
}

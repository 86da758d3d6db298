// Patches through the copy engine. A round is PATCH_CHUNKS chunks of channels under one depth tap,
// and has a patch for each phase: each set of taps whose inputs lie a whole number of strides
// apart.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

// The copy engine pads with zero bytes. Where the zero point is another, two warps rewrite them.
#define PATCH_ARRIVALS (FILLS_PADDING ? 64 : 1)
#define BOX_CELLS (PATCH_PITCH * PATCH_ROWS * TILE_PLANES)

constant int kPhaseX[PHASES] = {PHASE_X};
constant int kPhaseY[PHASES] = {PHASE_Y};

INLINE int4 patch_place(Tile tile, struct Geometry g, int round, int phase) {
  const int depth_tap = round / CHANNEL_ROUNDS % DEPTH_TAPS;
  return window_of(tile, g) + (int4)(kPhaseX[phase], kPhaseY[phase], depth_tap * g.z.dilation, 0);
}

INLINE void fill_cell(uint cell, uint item, struct Geometry g) {
  UNROLL for (uint piece = 0; piece < CELL_BYTES / 16; ++piece) {
    store_piece(cell + (piece + item) * 16 % CELL_BYTES, (uint4)padding_word(g));
  }
}

// Where rows share their padding with the next, the last one's lies past the box. Boxes never
// touch it, so it is written once.
INLINE void prepare_patches(uint memory, struct Geometry g, uint item, uint items) {
#if SHARES_PADDING
  for (uint cell = BOX_CELLS + item; cell < PATCH_BYTES / CELL_BYTES; cell += items) {
    for (int stage = 0; stage < PATCH_STAGES; ++stage) {
      fill_cell(memory + PATCHES + stage * PATCH_BYTES + cell * CELL_BYTES, item, g);
    }
  }
#endif
}

INLINE void load_patches(uint memory, global const void* map, struct Geometry g) {
  Cursor cursor = {0, 0};
  FOR_EACH_TILE(id) {
    const Tile tile = tile_at(id);
    const int group_byte = tile.channel_tile / GROUP_TILES * GROUP_BYTES;
    for (int round = 0; round < ROUNDS; ++round) {
      UNROLL for (int phase = 0; phase < PHASES; ++phase) {
        const uint done = memory + (FILLS_PADDING ? PATCH_LOADED : PATCH_FULL) + 8 * cursor.stage;
        wait_for(memory + PATCH_EMPTY + 8 * cursor.stage, cursor.parity ^ 1);
        arrive_and_expect(done, PATCH_CHUNKS * BOX_CELLS * CELL_BYTES);
        int byte = group_byte + round % CHANNEL_ROUNDS * PATCH_CHUNKS * CELL_BYTES;
        int4 place = patch_place(tile, g, round, phase);
        if (PATCH_CHUNKS > 1) {  // the pass is a single row, and its map counts chunks along y
          place.y = byte / CELL_BYTES;
          byte = 0;
        }
        load_box(memory + PATCHES + cursor.stage * PATCH_BYTES, map, byte, place, done);
        advance(&cursor, PATCH_STAGES);
      }
    }
  }
}

// Bit i is set if the work-item's i-th cell of the patch is padding.
INLINE uint padding_cells(int4 place, struct Geometry g, uint item) {
  uint cells = 0;
  UNROLL for (uint i = 0; i < (BOX_CELLS + 63) / 64; ++i) {
    const uint cell = item + 64 * i;
    const uint x = place.x + cell % PATCH_PITCH * g.x.stride;
    const uint y = place.y + cell / PATCH_PITCH % PATCH_ROWS * g.y.stride;
    const uint z = place.z + cell / (PATCH_PITCH * PATCH_ROWS) * g.z.stride;
    const bool is_outside = (x >= g.x.input) | (y >= g.y.input) | (z >= g.z.input);
    cells |= (uint)(is_outside & (cell < BOX_CELLS)) << i;
  }
  return cells;
}

INLINE void fill_padding(uint memory, struct Geometry g, uint item) {
  Cursor cursor = {0, 0};
  FOR_EACH_TILE(id) {
    const Tile tile = tile_at(id);
    for (int patch = 0; patch < TILE_PATCHES; ++patch) {
      uint cells = padding_cells(patch_place(tile, g, patch / PHASES, patch % PHASES), g, item);
      wait_for(memory + PATCH_LOADED + 8 * cursor.stage, cursor.parity);
      while (cells != 0) {
        const uint i = 31 - clz(cells);
        fill_cell(memory + PATCHES + cursor.stage * PATCH_BYTES + (item + 64 * i) * CELL_BYTES,
                  item, g);
        cells ^= 1U << i;
      }
      publish_local_writes();
      arrive(memory + PATCH_FULL + 8 * cursor.stage);
      advance(&cursor, PATCH_STAGES);
    }
  }
}

// `input` is the input's tensor map. Each ring has its own warp, so that neither holds up the
// other.
INLINE void feed(uint memory, global const void* input, global const uchar* weights,
                 struct Geometry g, uint item) {
  if (item == 0) load_patches(memory, input, g);
  if (item == 32) feed_weights(memory, weights);
  if (FILLS_PADDING && item >= 64) fill_padding(memory, g, item - 64);
}

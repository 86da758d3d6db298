// Patches through the copy engine.

#pragma once

#include "nvidia/wgmma/pipeline.cl"
#ifdef PROLOGUE
#include "nvidia/wgmma/rewrite.cl"
#endif

// The copy engine pads with zero bytes. Where the zero point is another, two warps rewrite them.
#define PATCH_ARRIVALS (CHANGES_PATCHES ? 64 : 1)

// What the first tile can have in the rings at once.
#define FIRST_PATCHES min(TILE_PATCHES, PATCH_STAGES)
#define FIRST_STEPS min(TILE_STEPS, WEIGHT_STAGES)

INLINE void load_patch(uint memory, Tensors t, Patch patch, uint stage) {
  const uint done = memory + (CHANGES_PATCHES ? PATCH_LOADED : PATCH_FULL) + 8 * stage;
  arrive_and_expect(done, PATCH_CHUNKS * BOX_CELLS * CELL_BYTES);
  const uint cells = memory + PATCHES + stage * PATCH_BYTES;
#if FEED == FEED_PLANE_BOXES
  // The map's first axes are a plane's pixels and the channels. A box has 64 pixels.
  const int4 place = (int4)(patch.chunk * CELL_BYTES / 2, patch.place.yzw);
  UNROLL for (int x = 0; x < PATCH_PITCH; x += 64) {
    load_box(cells + x * CELL_BYTES, t.maps, (patch.place.x + x) * 2, place, done, STREAMS_INPUT);
  }
#else
  int byte = patch.group * GROUP_INPUTS * sizeof(input_t) + patch.chunk * CELL_BYTES;
  if (PATCH_CHUNKS > 1) {  // the map counts chunks in place of images
    patch.place.w = byte / CELL_BYTES;
    byte = 0;
  }
  for (int box = 0; box < BOXES_FOR(PATCH_ROWS); ++box) {
    load_box(cells + box * PATCH_PITCH * CELL_BYTES, t.maps, byte, box_place(patch.place, box),
             done, STREAMS_INPUT);
  }
#endif
}

// The copy engine serves its requests in turn, so the first come in the order of their use.
// Weights lead, since they wait for no tensor map.
INLINE void fill_rings(uint memory, Tensors t) {
  const Tile tile = tile_at(get_group_id(0));
  load_step(memory, weights_of(t, get_group_id(0)), 0);
  int step = 1;
#pragma unroll 1
  for (int patch = 0; patch < FIRST_PATCHES; ++patch) {
    load_patch(memory, t, patch_at(tile, patch / PHASES, patch % PHASES), patch);
    const bool is_last = patch + 1 == FIRST_PATCHES;
#pragma unroll 1
    for (; step < FIRST_STEPS && (is_last || step * TILE_PATCHES < (patch + 1) * TILE_STEPS);
         ++step) {
      load_step(memory, weights_of(t, get_group_id(0)) + step * STEP_BYTES, step);
    }
  }
}

INLINE void load_patches(uint memory, Tensors t, int loaded) {
  Cursor cursor = cursor_at(loaded, PATCH_STAGES);
  FOR_EACH_TILE(id) {
    const Tile tile = tile_at(id);
    for (int round = 0; round < ROUNDS; ++round) {
      UNROLL for (int phase = 0; phase < PHASES; ++phase) {
        if (round * PHASES + phase < loaded) continue;
        wait_for(memory + PATCH_EMPTY + 8 * cursor.stage, cursor.parity ^ 1);
        load_patch(memory, t, patch_at(tile, round, phase), cursor.stage);
        advance(&cursor, PATCH_STAGES);
      }
    }
    loaded = 0;
  }
}

// Bit i is set if the work-item's i-th cell of the patch is padding.
INLINE uint padding_cells(Patch patch, uint item) {
  uint cells = 0;
  UNROLL for (uint i = 0; i < (BOX_CELLS + 63) / 64; ++i) {
    const uint cell = item + 64 * i;
    const int4 place = cell_place(patch, cell % PATCH_PITCH, cell / PATCH_PITCH);
    cells |= (uint)(!is_within(place, (int4)(INPUT_SIZE)) & (cell < BOX_CELLS)) << i;
  }
  return cells;
}

INLINE void fill_padding(uint memory, uint item, uint padding) {
  Cursor cursor = {0, 0};
  FOR_EACH_TILE(id) {
    const Tile tile = tile_at(id);
    for (int patch = 0; patch < TILE_PATCHES; ++patch) {
      uint cells = padding_cells(patch_at(tile, patch / PHASES, patch % PHASES), item);
      wait_for(memory + PATCH_LOADED + 8 * cursor.stage, cursor.parity);
      while (cells != 0) {
        const uint i = 31 - clz(cells);
        fill_cell(memory + PATCHES + cursor.stage * PATCH_BYTES + (item + 64 * i) * CELL_BYTES,
                  item, padding);
        cells ^= 1U << i;
      }
      publish_local_writes();
      arrive(memory + PATCH_FULL + 8 * cursor.stage);
      advance(&cursor, PATCH_STAGES);
    }
  }
}

// Each ring has its own warp, so that neither holds up the other.
INLINE void feed(uint memory, Tensors t, uint item) {
  if (item == 0) fill_rings(memory, t);
  if (item == 0) load_patches(memory, t, FIRST_PATCHES);
  if (item == 32) feed_weights(memory, t, FIRST_STEPS);
  if (FILLS_PADDING && item >= 64) fill_padding(memory, item - 64, t.padding);
#ifdef PROLOGUE
  if (item >= 64) rewrite_patches(memory, t.prologue, item - 64);
#endif
}

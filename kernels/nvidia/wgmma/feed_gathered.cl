// Patches through the registers of GATHERERS work-items, for inputs that the copy engine cannot
// bring into wgmma's form.
//
// A patch is UNITS units, each loaded and stored by one work-item as a file of gather/ says.
// Work-items take AT_ONCE units as a batch, and keep AHEAD batches in flight.

#pragma once

#include "nvidia/wgmma/gather/words.cl"

#if FEED == FEED_PIECES
#include "nvidia/wgmma/gather/pieces.cl"
#elif FEED == FEED_PLANES
#include "nvidia/wgmma/gather/planes.cl"
#elif FEED == FEED_RUNS
#include "nvidia/wgmma/gather/runs.cl"
#else
#include "nvidia/wgmma/gather/dense_runs.cl"
#endif

#define PATCH_ARRIVALS GATHERERS
#define BATCHES ((UNITS + GATHERERS * AT_ONCE - 1) / (GATHERERS * AT_ONCE))  // of a patch

// Of a work-item, in the work-group's `batch`-th batch.
INLINE uint first_unit(uint batch, uint item) {
  return unhoisted(batch % BATCHES * GATHERERS * AT_ONCE + item);
}

INLINE void load_batch(Unit* units, Tensors t, uint batch, uint item) {
  const uint id = get_group_id(0) + batch / (BATCHES * TILE_PATCHES) * WORK_GROUPS;
  const uint index = batch / BATCHES % TILE_PATCHES;
  const Patch patch = patch_at(tile_at(id), index / PHASES, index % PHASES);
  const uint first = first_unit(batch, item);
  const uint end = id < TILES ? UNITS : 0;
  UNROLL for (int i = 0; i < AT_ONCE; ++i) {
    load_unit(&units[i], t, patch, first + GATHERERS * i, first + GATHERERS * i < end);
  }
}

INLINE void store_batch(uint memory, Cursor* cursor, const Unit* units, Tensors t, uint batch,
                        uint item) {
  if (batch % BATCHES == 0) wait_for(memory + PATCH_EMPTY + 8 * cursor->stage, cursor->parity ^ 1);
  const uint first = first_unit(batch, item);
  uint lost = 0;
  UNROLL for (int i = 0; i < AT_ONCE; ++i) {
    if (first + GATHERERS * i >= UNITS) continue;
    lost |= store_unit(memory + PATCHES + cursor->stage * PATCH_BYTES, &units[i], t,
                       first + GATHERERS * i);
  }
  if (lost != 0) store_word(memory + SAW_INEXACT, 1);
  if (batch % BATCHES != BATCHES - 1) return;
  publish_local_writes();
  arrive(memory + PATCH_FULL + 8 * cursor->stage);
  advance(cursor, PATCH_STAGES);
}

// Feeding resident weights never waits. Others have the last warp to themselves.
INLINE void feed(uint memory, Tensors t, uint item) {
  if (item == 127) feed_weights(memory, t, 0);
  if (item >= GATHERERS) return;
  const uint tiles = (TILES - 1 - (uint)get_group_id(0)) / WORK_GROUPS + 1;
  const uint batches = tiles * TILE_PATCHES * BATCHES;
  Cursor cursor = {0, 0};
  Unit units[AHEAD][AT_ONCE];
  UNROLL for (int i = 0; i < AHEAD; ++i) load_batch(units[i], t, i, item);
#pragma unroll 1
  for (uint first = 0;; first += AHEAD) {
    UNROLL for (int i = 0; i < AHEAD; ++i) {
      store_batch(memory, &cursor, units[i], t, first + i, item);
      if (first + i + 1 == batches) return;
      load_batch(units[i], t, first + i + AHEAD, item);
    }
  }
}

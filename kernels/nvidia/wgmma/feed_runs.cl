// Patches for thin inputs, whose pixels are too short for the copy engine and for wgmma.
//
// The inputs under one row of the kernel are a contiguous run of RUN_BYTES. A cell holds that run
// for one output column, so only the kernel's rows and planes remain as taps. One patch has all
// the input rows of a tile: PATCH_ROWS for each depth tap.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#define PATCH_ARRIVALS 128
#define PATCH_CELLS (TILE_WIDTH * PATCH_ROWS * DEPTH_TAPS)
#define RUN_WORDS ((RUN_BYTES + 3) / 4)
// Cells that a work-item has in flight, within about 80 registers.
#define MOST_AT_ONCE (80 / (RUN_WORDS + 3))
#define ITEM_CELLS ((PATCH_CELLS + 127) / 128)
#define AT_ONCE (ITEM_CELLS < MOST_AT_ONCE ? ITEM_CELLS : MOST_AT_ONCE)

// A run as the aligned words that cover it, from `skew` bytes before its start. Its bytes from
// `low` to `high` are inside the tensor.
typedef struct {
  uint words[RUN_WORDS + 1];
  int skew, low, high;
} Run;

INLINE void load_run(Run* run, global const uint* input, struct Geometry g, int4 window,
                     uint cell) {
  const int x = window.x + cell % TILE_WIDTH * g.x.stride;
  const int y = window.y + cell / TILE_WIDTH % PATCH_ROWS;
  const int z = window.z + cell / (TILE_WIDTH * PATCH_ROWS) * g.z.dilation;
  const int start = (((window.w * g.z.input + z) * g.y.input + y) * g.x.input + x) * PIXEL_BYTES;
  const bool has_row = ((uint)y < g.y.input) & ((uint)z < g.z.input) & (cell < PATCH_CELLS);
  run->skew = start & 3;
  run->low = max(-x * PIXEL_BYTES, 0);
  run->high = has_row ? min((g.x.input - x) * PIXEL_BYTES, RUN_BYTES) : 0;
  const uint needed = run->low < run->high ? ~0U << (run->low + run->skew) / 4 &
                                                 ~0U >> (31 - (run->high + run->skew - 1) / 4)
                                           : 0;
  input += start >> 2;
  UNROLL for (int i = 0; i <= RUN_WORDS; ++i) {
    run->words[i] = needed >> i & 1 ? input[i] : padding_word(g);
  }
}

// Ones in the bytes of a word from `byte` on, which may lie before or past it.
INLINE uint bytes_from(int byte) {
  uint mask;
  __asm__("shl.b32 %0, -1, %1;" : "=r"(mask) : "r"(8 * max(byte, 0)));
  return mask;
}

INLINE void store_run(uint cell, const Run* run, struct Geometry g) {
  uint words[8 * K_STEPS] = {0};
  UNROLL for (int i = 0; i < RUN_WORDS; ++i) {
    __asm__("shf.r.wrap.b32 %0, %1, %2, %3;"
            : "=r"(words[i])
            : "r"(run->words[i]), "r"(run->words[i + 1]), "r"(8 * run->skew));
  }
  if (run->low > 0 || (run->high > 0 && run->high < RUN_BYTES)) {
    UNROLL for (int i = 0; i < RUN_WORDS; ++i) {
      const uint inside = bytes_from(run->low - 4 * i) & ~bytes_from(run->high - 4 * i);
      words[i] = words[i] & inside | padding_word(g) & ~inside;
    }
  }
  // The next pixel's bytes meet zero weights, but might be a NaN.
  if (RUN_BYTES % 4 != 0) words[RUN_WORDS - 1] &= (1U << RUN_BYTES % 4 * 8) - 1;
  UNROLL for (int i = 0; i < 8 * K_STEPS; i += 4) {
    store_piece(swizzled(cell, CELL_BYTES) ^ 4 * i,
                (uint4)(words[i], words[i + 1], words[i + 2], words[i + 3]));
  }
}

INLINE void prepare_patches(uint memory, struct Geometry g, uint item, uint items) {}

// The weights are always resident, so feeding them never waits.
INLINE void feed(uint memory, global const void* input, global const uchar* weights,
                 struct Geometry g, uint item) {
  if (item == 127) feed_weights(memory, weights);
  Cursor cursor = {0, 0};
  FOR_EACH_TILE(id) {
    const int4 window = window_of(tile_at(id), g);
    for (int round = 0; round < ROUNDS; ++round) {
      const uint patch = memory + PATCHES + cursor.stage * PATCH_BYTES;
      for (uint first = 0; first < PATCH_CELLS; first += 128 * AT_ONCE) {
        Run runs[AT_ONCE];
        UNROLL for (int i = 0; i < AT_ONCE; ++i) {
          load_run(&runs[i], input, g, window, first + 128 * i + item);
        }
        if (first == 0) wait_for(memory + PATCH_EMPTY + 8 * cursor.stage, cursor.parity ^ 1);
        UNROLL for (int i = 0; i < AT_ONCE; ++i) {
          const uint cell = first + 128 * i + item;
          if (cell < PATCH_CELLS) store_run(patch + cell * CELL_BYTES, &runs[i], g);
        }
      }
      publish_local_writes();
      arrive(memory + PATCH_FULL + 8 * cursor.stage);
      advance(&cursor, PATCH_STAGES);
    }
  }
}

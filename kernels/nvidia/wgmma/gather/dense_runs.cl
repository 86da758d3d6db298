// The cells of runs.cl, where a run is RUN_BYTES contiguous bytes of 16-bit or 8-bit elements.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#define UNITS BOX_CELLS
#define PIXEL_BYTES (GROUP_INPUTS * (int)sizeof(input_t))
#define RUN_BYTES (ROW_TAPS * PIXEL_BYTES)
#define RUN_WORDS ((RUN_BYTES + 3) / 4)

// A run as the aligned words that cover it, from `skew` bytes before its start. Its bytes from
// `low` to `high` are inside the tensor.
typedef struct {
  uint words[RUN_WORDS + 1];
  int skew, low, high;
} Unit;

INLINE void load_unit(Unit* run, Tensors t, Patch patch, uint cell, bool is_wanted) {
  const int4 size = (int4)(INPUT_SIZE);
  const int4 place = cell_place(patch, cell % PATCH_PITCH, cell / PATCH_PITCH);
  const index_t start = offset_of(place, INPUT_STRIDES) * (int)sizeof(input_t);
  const bool has_row = is_wanted & ((uint)place.y < size.y) & ((uint)place.z < size.z);
  run->skew = start & 3;
  run->low = clamp(-place.x, 0, ROW_TAPS) * PIXEL_BYTES;
  run->high = has_row ? clamp(size.x - place.x, 0, ROW_TAPS) * PIXEL_BYTES : 0;
  const uint needed = run->low < run->high ? ~0U << (run->low + run->skew) / 4 &
                                                 ~0U >> (31 - (run->high + run->skew - 1) / 4)
                                           : 0;
  global const uint* from = (global const uint*)t.input + (start >> 2);
  UNROLL for (int i = 0; i <= RUN_WORDS; ++i) run->words[i] = needed >> i & 1 ? from[i] : t.padding;
}

// Ones in the bytes of a word from `byte` on, which may lie before or past it.
INLINE uint bytes_from(int byte) {
  uint mask;
  __asm__("shl.b32 %0, -1, %1;" : "=r"(mask) : "r"(8 * max(byte, 0)));
  return mask;
}

INLINE uint store_unit(uint patch, const Unit* run, Tensors t, uint cell) {
  uint words[8 * K_STEPS] = {0};
  UNROLL for (int i = 0; i < RUN_WORDS; ++i) {
    __asm__("shf.r.wrap.b32 %0, %1, %2, %3;"
            : "=r"(words[i])
            : "r"(run->words[i]), "r"(run->words[i + 1]), "r"(8 * run->skew));
  }
  if (run->low > 0 || (run->high > 0 && run->high < RUN_BYTES)) {
    UNROLL for (int i = 0; i < RUN_WORDS; ++i) {
      const uint inside = bytes_from(run->low - 4 * i) & ~bytes_from(run->high - 4 * i);
      words[i] = words[i] & inside | t.padding & ~inside;
    }
  }
  // The next pixel's bytes meet zero weights, but might be a NaN.
  if (RUN_BYTES % 4 != 0) words[RUN_WORDS - 1] &= (1U << RUN_BYTES % 4 * 8) - 1;
  UNROLL for (int i = 0; i < 8 * K_STEPS; i += 4) {
    store_piece(swizzled(patch + cell * CELL_BYTES, CELL_BYTES) ^ 4 * i,
                (uint4)(words[i], words[i + 1], words[i + 2], words[i + 3]));
  }
  return 0;
}

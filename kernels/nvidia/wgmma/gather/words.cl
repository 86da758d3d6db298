// From loads of LOAD_BYTES to the 16-byte pieces of cells. A load takes whole words of registers,
// and its elements that are neighbours in a cell too come in grains of GRAIN_BYTES.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#define GRAIN_BYTES (FEED != FEED_PIECES ? (int)sizeof(input_t) : LOAD_BYTES < 4 ? LOAD_BYTES : 4)
#define LOAD_WORDS ((LOAD_BYTES + 3) / 4)
#define PIECES (2 * K_STEPS)  // of a cell, as far as wgmma reads it
#define PIECE_ELEMENTS (INPUT == BYTE ? 16 : 8)
#define CELL_ELEMENTS (CELL_BYTES / 16 * PIECE_ELEMENTS)

#if SKIPS_L1
#define CACHING ".L1::no_allocate.L2::256B"
#else
#define CACHING ""
#endif
#define LOAD_IF(form) \
  "{ .reg .pred p; setp.ne.b32 p, %1, 0; @p ld.global.nc" CACHING "." form ", [%0]; }"

// A predicate, since a branch would wait for the loads before it.
INLINE void load_or_pad(uint* words, global const void* from, int is_inside, uint padding) {
  UNROLL for (int i = 0; i < LOAD_WORDS; ++i) words[i] = INPUT == BYTE ? padding : 0;
#if LOAD_BYTES == 16
  PTX(LOAD_IF("v4.b32 {%2, %3, %4, %5}")
      : "+l"(from), "+r"(is_inside), "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])
      :);
#elif LOAD_BYTES == 8
  PTX(LOAD_IF("v2.b32 {%2, %3}") : "+l"(from), "+r"(is_inside), "+r"(words[0]), "+r"(words[1]) :);
#elif LOAD_BYTES == 4
  PTX(LOAD_IF("b32 %2") : "+l"(from), "+r"(is_inside), "+r"(words[0]) :);
#elif LOAD_BYTES == 2
  PTX(LOAD_IF("u16 %2") : "+l"(from), "+r"(is_inside), "+r"(words[0]) :);
#else
  PTX(LOAD_IF("u8 %2") : "+l"(from), "+r"(is_inside), "+r"(words[0]) :);
#endif
}

// Joins the grains that start at `byte` of words[0], words[step] and so on.
INLINE uint joined(const uint* words, int byte, int step) {
  if (GRAIN_BYTES == 4) return words[0];
  if (GRAIN_BYTES == 2) return permute_bytes(words[0], words[step], byte == 0 ? 0x5410 : 0x7632);
  // The first two permutations serve the neighbouring byte as well.
  const uint pairs = byte < 2 ? 0x5140 : 0x7362;
  return permute_bytes(permute_bytes(words[0], words[step], pairs),
                       permute_bytes(words[2 * step], words[3 * step], pairs),
                       byte % 2 == 0 ? 0x5410 : 0x7632);
}

#if INPUT == FLOAT32
// Two floats as three pairs of bfloat16 that add up to them. The first part is cut short, since
// rounding could overflow. Returns bits unless the parts are exact, as they are not for NaN, for
// infinities, and for some floats below 2^-110.
INLINE uint split(uint a, uint b, uint* high, uint* middle, uint* low) {
  *high = permute_bytes(a, b, 0x7632);
  const float rest_a = as_float(a) - as_float(a & 0xFFFF0000);
  const float rest_b = as_float(b) - as_float(b & 0xFFFF0000);
  __asm__("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(*middle) : "f"(rest_a), "f"(rest_b));
  const uint last_a = as_uint(rest_a - as_float(*middle << 16));
  const uint last_b = as_uint(rest_b - as_float(*middle & 0xFFFF0000));
  *low = permute_bytes(last_a, last_b, 0x7632);
  return (last_a | last_b) & 0xFFFF;
}
#endif

// Stores the piece whose grains start at `byte` of every `step`-th word. Returns what split() does.
INLINE uint put_piece(uint patch, uint cell, uint piece, const uint* words, int byte, int step) {
  const uint to = patch + swizzled(cell * CELL_BYTES + piece * 16, CELL_BYTES);
  uint parts[PARTS][4];
  uint lost = 0;
  words += byte / 4;
  UNROLL for (int i = 0; i < 4; ++i) {
#if INPUT == FLOAT32
    lost |= split(words[2 * i * step], words[(2 * i + 1) * step], &parts[0][i], &parts[1][i],
                  &parts[2][i]);
#else
    parts[0][i] = joined(words + i * 4 / GRAIN_BYTES * step, byte % 4, step);
#endif
  }
  UNROLL for (int i = 0; i < PARTS; ++i) {
    store_piece(to + i * PART_BYTES, (uint4)(parts[i][0], parts[i][1], parts[i][2], parts[i][3]));
  }
  return lost;
}

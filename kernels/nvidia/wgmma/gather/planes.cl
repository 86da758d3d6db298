// Channels-first inputs. A unit is one piece of the cells of a vector: LOAD_PIXELS neighbours in a
// row, which one load takes from each channel's plane. The host makes vectors so short that each
// is aligned, and lies wholly inside the input or outside it.

#pragma once

#include "nvidia/wgmma/gather/words.cl"

#define LOAD_PIXELS (LOAD_BYTES / GRAIN_BYTES)
// A row's first vector starts so many pixels before its first cell.
#define SKEW (-((int4)(PADS)).x & (LOAD_PIXELS - 1))
#define ROW_VECTORS ((SKEW + PATCH_PITCH + LOAD_PIXELS - 1) / LOAD_PIXELS)
#define VECTORS (ROW_VECTORS * PATCH_ROWS * PATCH_PLANES)
#define UNITS (VECTORS * PIECES)
// So many neighbouring work-items take pieces of one vector, which spreads their stores over the
// banks.
#define SIDE_BY_SIDE (LOAD_PIXELS < (PIECES & -PIECES) ? LOAD_PIXELS : PIECES & -PIECES)

typedef struct {
  uint words[PIECE_ELEMENTS * LOAD_WORDS];
} Unit;

typedef struct {
  int x;  // of its first cell, which may lie before the row
  uint row, piece;
} UnitPlace;

INLINE UnitPlace unit_place(uint index) {
  const uint vector = index / SIDE_BY_SIDE % VECTORS;
  const UnitPlace at = {(int)(vector % ROW_VECTORS * LOAD_PIXELS) - SKEW, vector / ROW_VECTORS,
                        index / (SIDE_BY_SIDE * VECTORS) * SIDE_BY_SIDE + index % SIDE_BY_SIDE};
  return at;
}

INLINE void load_unit(Unit* unit, Tensors t, Patch patch, uint index, bool is_wanted) {
  const UnitPlace at = unit_place(index);
  const int4 place = cell_place(patch, at.x, at.row);
  const int channel = patch.chunk * CELL_ELEMENTS + at.piece * PIECE_ELEMENTS;
  const bool is_inside = is_wanted & is_within(place, (int4)(INPUT_SIZE));
  const index_t plane = INPUT_CHANNEL_STRIDE;
  global const input_t* from =
      t.input + (offset_of(place, INPUT_STRIDES) + (patch.group * GROUP_INPUTS + channel) * plane);
  UNROLL for (int i = 0; i < PIECE_ELEMENTS; ++i) {
    const bool has_channel = GROUP_INPUTS % CELL_ELEMENTS == 0 || channel < GROUP_INPUTS - i;
    load_or_pad(unit->words + i * LOAD_WORDS, from + i * plane, is_inside & has_channel, t.padding);
  }
}

INLINE uint store_unit(uint patch, const Unit* unit, Tensors t, uint index) {
  const UnitPlace at = unit_place(index);
  uint lost = 0;
  UNROLL for (int i = 0; i < LOAD_PIXELS; ++i) {
    if (ROW_VECTORS * LOAD_PIXELS > PATCH_PITCH && (uint)(at.x + i) >= PATCH_PITCH) continue;
    lost |= put_piece(patch, at.row * PATCH_PITCH + at.x + i, at.piece, unit->words,
                      i * GRAIN_BYTES, LOAD_WORDS);
  }
  return lost;
}

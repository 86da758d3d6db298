// Channels-last inputs. A unit is one piece of a cell, and neighbouring work-items read along a
// pixel.

#pragma once

#include "nvidia/wgmma/gather/words.cl"

#define UNITS (BOX_CELLS * PIECES)
#define LOAD_ELEMENTS (LOAD_BYTES / (int)sizeof(input_t))
#define LOADS (PIECE_ELEMENTS / LOAD_ELEMENTS)

typedef struct {
  uint words[LOADS * LOAD_WORDS];
} Unit;

INLINE void load_unit(Unit* unit, Tensors t, Patch patch, uint index, bool is_wanted) {
  const uint cell = index / PIECES;
  const int4 place = cell_place(patch, cell % PATCH_PITCH, cell / PATCH_PITCH);
  const int channel = patch.chunk * CELL_ELEMENTS + index % PIECES * PIECE_ELEMENTS;
  const bool is_inside = is_wanted & is_within(place, (int4)(INPUT_SIZE));
  global const input_t* from =
      t.input + (offset_of(place, INPUT_STRIDES) + patch.group * GROUP_INPUTS + channel);
  UNROLL for (int i = 0; i < LOADS; ++i) {
    const bool has_channel =
        GROUP_INPUTS % CELL_ELEMENTS == 0 || channel < GROUP_INPUTS - i * LOAD_ELEMENTS;
    load_or_pad(unit->words + i * LOAD_WORDS, from + i * LOAD_ELEMENTS, is_inside & has_channel,
                t.padding);
  }
}

INLINE uint store_unit(uint patch, const Unit* unit, Tensors t, uint index) {
  return put_piece(patch, index / PIECES, index % PIECES, unit->words, 0, 1);
}

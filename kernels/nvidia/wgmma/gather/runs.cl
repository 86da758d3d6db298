// Thin inputs, whose pixels are too short for wgmma, in any layout.
//
// A cell holds the run of inputs under one row of the kernel, for one output column, so only the
// kernel's rows and planes remain as taps. One patch has all the input rows of a tile: PATCH_ROWS
// for each depth tap. A unit is a cell, loaded an element at a time.

#pragma once

#include "nvidia/wgmma/gather/words.cl"

#define UNITS BOX_CELLS

typedef struct {
  uint words[PIECES * PIECE_ELEMENTS];
} Unit;

INLINE void load_unit(Unit* unit, Tensors t, Patch patch, uint cell, bool is_wanted) {
  const int4 first = cell_place(patch, cell % PATCH_PITCH, cell / PATCH_PITCH);
  global const input_t* from = t.input + offset_of(first, INPUT_STRIDES);
  UNROLL for (int i = 0; i < PIECES * PIECE_ELEMENTS; ++i) {
    const int4 tap = (int4)(i / GROUP_INPUTS * ((int4)(DILATIONS)).x, 0, 0, 0);
    const index_t plane = i % GROUP_INPUTS * (index_t)INPUT_CHANNEL_STRIDE;
    unit->words[i] = 0;
    if (i >= ROW_TAPS * GROUP_INPUTS) continue;
    load_or_pad(&unit->words[i], from + (offset_of(tap, INPUT_STRIDES) + plane),
                is_wanted & is_within(first + tap, (int4)(INPUT_SIZE)), t.padding);
  }
}

INLINE uint store_unit(uint patch, const Unit* unit, Tensors t, uint cell) {
  uint lost = 0;
  UNROLL for (int piece = 0; piece < PIECES; ++piece) {
    lost |= put_piece(patch, cell, piece, unit->words + piece * PIECE_ELEMENTS, 0, 1);
  }
  return lost;
}

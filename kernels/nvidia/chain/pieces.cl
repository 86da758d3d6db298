// How a product's lane loads a piece of eight inputs, and applies the prologue to it.

#pragma once

#include "nvidia/chain/tile.cl"

typedef struct {
  enum Prologue prologue;
  bool is_ragged;
} PieceForm;

// What all pixels share. `channel` is the first within the group, or -1 past the sum's end.
typedef struct {
  int channel, lanes;
  uint4 factors, addends;
  int picks[8];
} Piece;

INLINE uint4 load_present(global const ushort* from, bool is_wanted, int lanes, bool is_ragged) {
  if (!is_ragged) return load_16_if(is_wanted, from);
  return (uint4)(load_vector(from, is_wanted, lanes, true, 0),
                 load_vector(from + LINK_LANES, is_wanted, lanes - LINK_LANES, true, 0));
}

// It loads only constants, and so need not wait for other links.
INLINE void begin_piece(Piece* piece, const Tile* tile, int channel, PieceForm form) {
  LinkPointer link = tile->link;
  piece->channel = channel;
  piece->lanes = link->group_inputs - channel;
  if (form.prologue == PROLOGUE_AFFINE || form.prologue == PROLOGUE_AFFINE_RELU) {
    global const uint4* both = (global const uint4*)link->prologue +
                               2 * (tile->group * link->tap_pieces.value + (channel >> 3));
    piece->factors = load_constant_16_if(channel >= 0, both);
    piece->addends = load_constant_16_if(channel >= 0, both + 1);
  }
  if (form.prologue != PROLOGUE_PICK) return;
  global const int* picks = (global const int*)link->prologue + tile->group * link->group_inputs;
  UNROLL for (int i = 0; i < 8; ++i) {
    piece->picks[i] = picks[min((uint)(channel + i), (uint)link->group_inputs - 1)];
  }
}

INLINE void load_gate(Piece* piece, const Tile* tile, PieceForm form) {
  LinkPointer link = tile->link;
  global const ushort* gate = (global const ushort*)link->prologue +
                              tile->image * link->gate_pitch + tile->group * link->group_inputs;
  piece->factors =
      load_present(gate + piece->channel, piece->channel >= 0, piece->lanes, form.is_ragged);
}

// `from` is the piece's first input, or under picks its pixel's.
INLINE uint4 load_piece(global const ushort* from, bool is_wanted, const Piece* piece,
                        PieceForm form) {
  if (form.prologue != PROLOGUE_PICK)
    return load_present(from, is_wanted, piece->lanes, form.is_ragged);
  uint lane[8];
  UNROLL for (int i = 0; i < 8; ++i) {
    lane[i] = load_2_if(is_wanted && i < piece->lanes, from + piece->picks[i], 0);
  }
  return (uint4)(lane[0], lane[2], lane[4], lane[6]) | (uint4)(lane[1], lane[3], lane[5], lane[7])
                                                           << 16;
}

// Padding stays 0, by a mask that NVIDIA's compiler cannot see through. Of a choice it makes a
// branch with the products in both arms, where a warp's lanes then wait for each other for ever.
INLINE uint4 after_prologue(uint4 loaded, bool has_padding, int place, const Piece* piece,
                            PieceForm form) {
  if (form.prologue == NO_PROLOGUE || form.prologue == PROLOGUE_PICK) return loaded;
  const uint4 changed = changed_piece(loaded, piece->factors, piece->addends, form.prologue);
  return has_padding ? changed & unhoisted(~(place >> 31)) : changed;
}

// A pointwise layer's prologue. Two warps apply it to each patch where the copy engine has put it.
// A patch is one row of pixels, over all images, and a work-item keeps to one piece of channels.

#pragma once

#include "nvidia/prologue.cl"
#include "nvidia/wgmma/pipeline.cl"

#define CELL_PIECES (CELL_BYTES / 16)
#define PIXEL_PIECES (PATCH_CHUNKS * CELL_PIECES)
#define PIXEL_STEP (64 / PIXEL_PIECES)  // between a work-item's pixels
#define IS_GATED (PROLOGUE == PROLOGUE_GATE)
// The most that a patch can touch.
#define PATCH_IMAGES (IS_GATED ? (PATCH_PITCH + 2 * IMAGE_PIXELS - 2) / IMAGE_PIXELS : 1)

typedef struct {
  uint4 factors[PATCH_IMAGES], addends;
} Operands;

// Of the work-group's `index`-th patch.
INLINE Patch numbered_patch(uint index) {
  const uint id = get_group_id(0) + index / TILE_PATCHES * WORK_GROUPS;
  return patch_at(tile_at(id), index % TILE_PATCHES, 0);
}

// Channels past the last stay zeros.
INLINE Operands operands_of(Patch patch, global const uint4* table, uint item) {
  const uint pieces = GROUP_INPUTS / 8;
  const uint piece = patch.chunk * CELL_PIECES + item % PIXEL_PIECES;
  Operands operands = {0};
  if (piece >= pieces) return operands;
  if (!IS_GATED) operands.addends = table[2 * piece + 1];
  UNROLL for (int i = 0; i < PATCH_IMAGES; ++i) {
    const uint last_image = ((int4)(INPUT_SIZE)).x / IMAGE_PIXELS - 1;
    const uint image = min((uint)patch.place.x / IMAGE_PIXELS + i, last_image);
    operands.factors[i] = table[IS_GATED ? image * pieces + piece : 2 * piece];
  }
  return operands;
}

// Every PIXEL_STEP-th cell, from `first` on.
INLINE void rewrite_cells(uint column, int first, int end, uint4 factors, uint4 addends) {
  enum { AT_ONCE_REWRITTEN = IS_GATED ? 4 : 8 };
#pragma unroll 1
  for (; first < end; first += AT_ONCE_REWRITTEN * PIXEL_STEP) {
    uint4 pieces[AT_ONCE_REWRITTEN];
    uint places[AT_ONCE_REWRITTEN];
    UNROLL for (int i = 0; i < AT_ONCE_REWRITTEN; ++i) {
      places[i] = swizzled(column + (first + i * PIXEL_STEP) * CELL_BYTES, CELL_BYTES);
      pieces[i] = load_piece_if(first + i * PIXEL_STEP < end, places[i]);
    }
    UNROLL for (int i = 0; i < AT_ONCE_REWRITTEN; ++i) {
      store_piece_if(first + i * PIXEL_STEP < end, places[i],
                     changed_piece(pieces[i], factors, addends, PROLOGUE));
    }
  }
}

// Each patch's operands are loaded while the one before it is rewritten.
INLINE void rewrite_patches(uint memory, global const uint4* table, uint item) {
  const uint patches = ((TILES - 1 - (uint)get_group_id(0)) / WORK_GROUPS + 1) * TILE_PATCHES;
  const uint own =
      item % PIXEL_PIECES / CELL_PIECES * BOX_CELLS * CELL_BYTES + item % CELL_PIECES * 16;
  Cursor cursor = {0, 0};
  Operands next = operands_of(numbered_patch(0), table, item);
#pragma unroll 1
  for (uint index = 0; index < patches; ++index) {
    const Operands operands = next;
    next = operands_of(numbered_patch(index + 1), table, item);
    const uint column = memory + PATCHES + cursor.stage * PATCH_BYTES + own;
    const int image_start =
        IS_GATED ? -(int)((uint)numbered_patch(index).place.x % IMAGE_PIXELS) : 0;
    wait_for(memory + PATCH_LOADED + 8 * cursor.stage, cursor.parity);
    UNROLL for (int i = 0; i < PATCH_IMAGES; ++i) {
      const int start = image_start + i * IMAGE_PIXELS;
      rewrite_cells(column, max(start, 0) + item / PIXEL_PIECES,
                    IS_GATED ? min(start + IMAGE_PIXELS, PATCH_PITCH) : PATCH_PITCH,
                    operands.factors[i], operands.addends);
    }
    publish_local_writes();
    arrive(memory + PATCH_FULL + 8 * cursor.stage);
    advance(&cursor, PATCH_STAGES);
  }
}

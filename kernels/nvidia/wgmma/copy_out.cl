// Staged results to outputs that the copy engine cannot store.

#pragma once

#include "nvidia/wgmma/repair.cl"

#define ROW_BYTES (64 * (int)sizeof(output_t))  // of a staged pixel

// For pixels or groups that do not start on 16 bytes. Work-items copy STORE_ELEMENTS at a time, and
// neighbours write along a pixel.
INLINE void copy_pixels(local const uchar* staging, Tensors t, Tile tile, Block block, uint item) {
#if STORE_ELEMENTS == 1
  typedef output_t Part;
#else
  typedef output_t Part __attribute__((ext_vector_type(STORE_ELEMENTS)));
#endif
  const uint pixel_items = 64 / STORE_ELEMENTS;
  const uint side_by_side = 128 / pixel_items;
  const int channel = item % pixel_items * STORE_ELEMENTS;
  global output_t* output = output_of(t, block, channel);
#pragma unroll 1
  for (uint first = 0; first < COLUMNS; first += 16, staging += 16 * ROW_BYTES) {
    Part parts[16];
    UNROLL for (uint i = 0; i < 16; i += side_by_side) {
      const uint at = (i + item / pixel_items) * ROW_BYTES + channel * sizeof(output_t);
      parts[i] = *(local const Part*)(staging + swizzled(at, ROW_BYTES));
    }
    UNROLL for (uint i = 0; i < 16; i += side_by_side) {
      const Column column = column_at(tile, first + item / pixel_items + i);
      global Part* to = (global Part*)(output + offset_of(column.place, OUTPUT_STRIDES));
      if (column.is_output & (channel < block.count)) *to = parts[i];
    }
  }
}

// Stores the elements at `byte` of all the pieces as one vector.
INLINE void store_across(global output_t* to, uint pieces[STORE_ELEMENTS][4], int byte) {
  const uint picks = OUTPUT == BYTE ? 0x40 + 0x11 * (byte % 4) : 0x5410 + 0x1111 * (byte % 4);
  uint pairs[2] = {0};
  UNROLL for (int i = 0; i < min(STORE_ELEMENTS / 2, 2); ++i) {
    pairs[i] = permute_bytes(pieces[2 * i][byte / 4], pieces[2 * i + 1][byte / 4], picks);
  }
  const int bytes = STORE_ELEMENTS * sizeof(output_t);
  if (STORE_ELEMENTS == 1) {
    *to = pieces[0][byte / 4] >> byte % 4 * 8;
  } else if (bytes == 2) {
    *(global ushort*)to = pairs[0];
  } else if (bytes == 4) {
    *(global uint*)to = OUTPUT == BYTE ? permute_bytes(pairs[0], pairs[1], 0x5410) : pairs[0];
  } else {
    *(global uint2*)to = (uint2)(pairs[0], pairs[1]);
  }
}

// For channels-first outputs. A work-item takes a piece from each of STORE_ELEMENTS neighbours in a
// row, and stores a vector of them to each of the piece's planes.
INLINE void copy_planes(local const uchar* staging, Tensors t, Tile tile, Block block, uint item) {
  const int piece_channels = 16 / sizeof(output_t);
  const uint row_vectors = (TILE_WIDTH + STORE_ELEMENTS - 1) / STORE_ELEMENTS;
  const uint vectors = row_vectors * TILE_ROWS * TILE_PLANES;
#pragma unroll 1
  for (uint unit = item; unit < vectors * (ROW_BYTES / 16); unit += 128) {
    const uint row = unit % vectors / row_vectors;
    const uint index = (row / TILE_ROWS * COLUMN_ROWS + row % TILE_ROWS) * COLUMN_PITCH +
                       unit % row_vectors * STORE_ELEMENTS;
    const int first = unit / vectors * piece_channels;
    const Column column = column_at(tile, index);
    if (!column.is_output || first >= block.count) continue;
    uint words[STORE_ELEMENTS][4];
    UNROLL for (int i = 0; i < STORE_ELEMENTS; ++i) {
      const uint at = swizzled((index + i) * ROW_BYTES + first * sizeof(output_t), ROW_BYTES);
      vstore4(*(local const uint4*)(staging + at), 0, words[i]);
    }
    global output_t* to = output_of(t, block, first) + offset_of(column.place, OUTPUT_STRIDES);
    UNROLL for (int i = 0; i < piece_channels; ++i, to += OUTPUT_CHANNEL_STRIDE) {
      if (GROUP_OUTPUTS % piece_channels != 0 && first + i >= block.count) continue;
      store_across(to, words, i * sizeof(output_t));
    }
  }
}

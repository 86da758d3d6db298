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

// For channels-first outputs. A work-item copies a pixel, so neighbours write along a row.
INLINE void copy_planes(local const uchar* staging, Tensors t, Tile tile, Block block, uint item) {
  const int piece_channels = 16 / sizeof(output_t);
#pragma unroll 1
  for (uint index = item; index < COLUMNS; index += 128) {
    const Column column = column_at(tile, index);
    if (!column.is_output || block.count <= 0) continue;
    global output_t* to = output_of(t, block, 0) + offset_of(column.place, OUTPUT_STRIDES);
    UNROLL for (int first = 0; first < 64; first += piece_channels) {
      const uint at = swizzled(index * ROW_BYTES + first * sizeof(output_t), ROW_BYTES);
      const uint4 piece = *(local const uint4*)(staging + at);
      const uint words[4] = {piece.x, piece.y, piece.z, piece.w};
      UNROLL for (int i = 0; i < piece_channels; ++i) {
        if (GROUP_OUTPUTS % 64 != 0 && first + i >= block.count) continue;
        const int byte = i * sizeof(output_t);
        to[(first + i) * (index_t)OUTPUT_CHANNEL_STRIDE] = words[byte / 4] >> byte % 4 * 8;
      }
    }
  }
}

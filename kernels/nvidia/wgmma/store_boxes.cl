// Results through local memory. stmatrix transposes a warpgroup's 64 channels by COLUMNS into
// pixels of channels, which the copy engine stores as a box. A column that is no output pixel lies
// outside the tensor, and is dropped.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#define ROW_BYTES (64 * (int)sizeof(output_t))

// Of the two rows that a work-item holds. For bytes, the host orders the weights' rows so that
// these are neighbouring channels.
typedef struct {
  Channels upper, lower;
} TileChannels;

INLINE TileChannels load_tile_channels(global const int* constants, struct Epilogue epilogue,
                                       uint block, uint item) {
  const int first = block * 64 + item / 32 * 16 + item % 32 / 4 * (OUTPUT == BYTE ? 2 : 1);
  const TileChannels channels = {
      load_channels(constants, epilogue, first),
      load_channels(constants, epilogue, first + (OUTPUT == BYTE ? 1 : 8))};
  return channels;
}

// Takes the results of 16 columns, in the order of their sums.
INLINE void stage_columns(uint staging, uint item, const resultv* r) {
#if OUTPUT == FLOAT16
  uint pairs[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pairs[i]) : "f"(r[2 * i]), "f"(r[2 * i + 1]));
  }
  const uint at = (item % 32 / 16 * 8 + item % 8) * ROW_BYTES + item / 32 * 32 + item / 8 % 2 * 16;
  PTX("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
          staging + swizzled(at, ROW_BYTES)),
      "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]));
#else
  // Two channels of one pixel move as one 16-bit element.
  uint quads[2];
  UNROLL for (int i = 0; i < 2; ++i) {
    __asm__("{ .reg .b32 high; cvt.pack.sat." SATURATED_TYPE
            ".s32.b32 high, %4, %2, 0;"
            " cvt.pack.sat." SATURATED_TYPE ".s32.b32 %0, %3, %1, high; }"
            : "=r"(quads[i])
            : "r"(r[4 * i]), "r"(r[4 * i + 1]), "r"(r[4 * i + 2]), "r"(r[4 * i + 3]));
  }
  const uint at = item % 16 * ROW_BYTES + item / 32 * 16;
  PTX("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(
          staging + swizzled(at, ROW_BYTES)),
      "r"(quads[0]), "r"(quads[1]));
#endif
}

// For outputs whose pixels or groups do not start on 16 bytes, as boxes must. A warp copies a
// pixel.
INLINE void copy_pixels(local const uchar* staging, global output_t* output, Tile tile, uint block,
                        uint item, struct Geometry g) {
  const int first = block % (GROUP_TILES * BLOCKS) * 64 + item % 32;
  output += block / (GROUP_TILES * BLOCKS) * g.group_outputs + first;
#pragma unroll 4
  for (uint column = item / 32; column < COLUMNS; column += 4) {
    const uint row = column / COLUMN_PITCH;
    const int4 within = (int4)(column % COLUMN_PITCH, row % COLUMN_ROWS, row / COLUMN_ROWS, 0);
    const int4 place = tile.place + within;
    const bool is_output = (within.z < TILE_PLANES) & (place.x < g.x.output) &
                           (place.y < g.y.output) & (place.z < g.z.output);
    global output_t* pixel = output + pixel_at(place, g) * (g.groups * g.group_outputs);
    UNROLL for (int i = 0; i < 64; i += 32) {
      const uint at = swizzled(column * ROW_BYTES + (i + item % 32) * sizeof(output_t), ROW_BYTES);
      const output_t element = *(local const output_t*)(staging + at);
      if (is_output & (first + i < g.group_outputs)) pixel[i] = element;
    }
  }
}

// `output` is a tensor map for each of the launch's passes, or else the tensor.
INLINE void store_tile(local uchar* staging, global void* output, const sum_t* sums,
                       TileChannels channels, Tile tile, uint block, uint warpgroup, uint item,
                       struct Geometry g, struct Epilogue epilogue, global const int* constants) {
  const uint address = local_address(staging);
  if (OUTPUT_MAPS > 0 && item == 0) wait_for_stores();
  sync_warpgroup(warpgroup);
  UNROLL for (int column = 0; column < COLUMNS; column += 16) {
    resultv results[8];
    UNROLL for (int i = 0; i < 8; ++i) {
      results[i] = finish(sums[column / 2 + i], i % 4 < 2 ? channels.upper : channels.lower,
                          epilogue, constants);
    }
    stage_columns(address + column * ROW_BYTES, item, results);
  }
#if OUTPUT_MAPS > 0
  publish_local_writes();
  sync_warpgroup(warpgroup);
  const uint map_blocks = CHANNEL_TILES * BLOCKS / OUTPUT_MAPS;
  global const uchar* map = (global const uchar*)output + block / map_blocks * 128;
  if (item == 0) store_box(address, map, block % map_blocks * ROW_BYTES, tile.place);
#else
  sync_warpgroup(warpgroup);
  copy_pixels(staging, output, tile, block, item, g);
#endif
}

INLINE void prepare_stores(global void* output) {
  for (int map = 0; map < OUTPUT_MAPS; ++map) prefetch_map((global const uchar*)output + map * 128);
}

INLINE void end_stores(void) { wait_for_stores(); }

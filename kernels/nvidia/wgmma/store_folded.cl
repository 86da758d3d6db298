// Results of thin outputs, which would leave most of wgmma's 64 rows idle.
//
// Row tap * GROUP_OUTPUTS + channel holds what one column of the kernel adds to that channel, at
// every input column. An output is then the sum of ROW_TAPS rows, each shifted by its tap.

#pragma once

#include "nvidia/wgmma/repair.cl"

#define STAGING_PITCH (COLUMNS + 8)  // in sums; it spreads a warp's rows over the banks

// Each output channel's constants are loaded where they are needed.
INLINE void store_tile(local uchar* bytes, Tensors t, sum_t* sums, const Channels* unused,
                       Tile tile, Block block, uint turn, uint warpgroup, uint item) {
  typedef sum_t Pair __attribute__((ext_vector_type(2)));
  local sum_t* rows = (local sum_t*)(bytes + STAGING + warpgroup * STAGING_BYTES);
  sync_warpgroup(warpgroup);
  UNROLL for (int h = 0; h < 2; ++h) {
    const uint row = channel_of_row(item, h);
    if (row >= ROW_TAPS * GROUP_OUTPUTS) continue;
    local Pair* pairs = (local Pair*)(rows + row * STAGING_PITCH) + item % 4;
    UNROLL for (int j = 0; j < COLUMNS / 8; ++j) {
      pairs[4 * j] = (Pair)(sums[4 * j + 2 * h], sums[4 * j + 2 * h + 1]);
    }
  }
  sync_warpgroup(warpgroup);

#if REPAIRS
#pragma unroll 1
#else
#pragma unroll
#endif
  for (uint first = 0; first < TILE_ROWS * TILE_WIDTH * GROUP_OUTPUTS; first += 128) {
    const uint channel = (first + item) % GROUP_OUTPUTS;
    const uint across = (first + item) / GROUP_OUTPUTS % TILE_WIDTH;
    const uint down = (first + item) / (GROUP_OUTPUTS * TILE_WIDTH);
    const Column column = {tile.place + (int4)(across, down, 0, 0), true};
    if (down >= TILE_ROWS || !is_within(column.place, (int4)(OUTPUT_SIZE))) continue;
    local const sum_t* parts = rows + channel * STAGING_PITCH + down * PATCH_PITCH + across;
    sum_t sum = 0;
    UNROLL for (int tap = 0; tap < ROW_TAPS; ++tap) {
      sum += parts[tap * (GROUP_OUTPUTS * STAGING_PITCH + ((int4)(DILATIONS)).x)];
    }
    sum = repaired(local_address(bytes), t, sum, channel, column.place);
    output_of(t, block, channel)[offset_of(column.place, OUTPUT_STRIDES)] =
        narrow(result_of(t, sum, load_channels(t.constants, t.epilogue, channel),
                         operand_at(t, block, channel, column)));
  }
}

INLINE void begin_tile(uint memory, Tensors t, Tile tile, Block block, uint warpgroup, uint item) {}
INLINE void end_stores(void) {}

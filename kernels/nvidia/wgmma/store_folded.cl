// Results of thin outputs, which would leave most of wgmma's 64 rows idle.
//
// Row tap * OUTPUTS + channel holds what one column of the kernel adds to that channel, at every
// input column. An output is then the sum of FOLDED_TAPS rows, each shifted by its tap.

#pragma once

#include "nvidia/wgmma/pipeline.cl"

#define STAGING_PITCH (COLUMNS + 8)  // in sums; it spreads a warp's rows over the banks

typedef int TileChannels;  // unused: each output channel is loaded where it is needed

INLINE TileChannels load_tile_channels(global const int* constants, struct Epilogue epilogue,
                                       uint block, uint item) {
  return 0;
}

INLINE void store_tile(local uchar* staging, global void* output, const sum_t* sums,
                       TileChannels unused, Tile tile, uint block, uint warpgroup, uint item,
                       struct Geometry g, struct Epilogue epilogue, global const int* constants) {
  typedef sum_t Pair __attribute__((ext_vector_type(2)));
  local sum_t* rows = (local sum_t*)staging;
  sync_warpgroup(warpgroup);
  UNROLL for (int h = 0; h < 2; ++h) {
    const uint row = item / 32 * 16 + 8 * h + item % 32 / 4;
    if (row >= FOLDED_TAPS * OUTPUTS) continue;
    local Pair* pairs = (local Pair*)(rows + row * STAGING_PITCH) + item % 4;
    UNROLL for (int j = 0; j < COLUMNS / 8; ++j) {
      pairs[4 * j] = (Pair)(sums[4 * j + 2 * h], sums[4 * j + 2 * h + 1]);
    }
  }
  sync_warpgroup(warpgroup);

  UNROLL for (uint first = 0; first < TILE_ROWS * TILE_WIDTH * OUTPUTS; first += 128) {
    const uint channel = (first + item) % OUTPUTS;
    const uint across = (first + item) / OUTPUTS % TILE_WIDTH;
    const uint down = (first + item) / (OUTPUTS * TILE_WIDTH);
    const int4 place = tile.place + (int4)(across, down, 0, 0);
    if (down >= TILE_ROWS || place.x >= g.x.output || place.y >= g.y.output) continue;
    local const sum_t* parts = rows + channel * STAGING_PITCH + down * PATCH_PITCH + across;
    sum_t sum = 0;
    UNROLL for (int tap = 0; tap < FOLDED_TAPS; ++tap) {
      sum += parts[tap * (OUTPUTS * STAGING_PITCH + FOLDED_DILATION)];
    }
    ((global output_t*)output)[pixel_at(place, g) * OUTPUTS + channel] =
        narrow(finish(sum, load_channels(constants, epilogue, channel), epilogue, constants));
  }
}

INLINE void prepare_stores(global void* output) {}
INLINE void end_stores(void) {}

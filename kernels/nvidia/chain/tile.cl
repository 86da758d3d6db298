// What every form of link shares. A form leaves a tile's sums in local memory, as
// [split][pixel][channel], and finish_tile() adds them up, applies the epilogue and stores them.

#pragma once

#include "common/steps.cl"
#include "nvidia/chain/grid.cl"

// Up to a count that is known once the function is inlined.
#define EACH(i, count, most) UNROLL for (int i = 0; i < most; ++i) if (i < count)

typedef local const struct Link* LinkPointer;

typedef struct {
  float4 sums[WARPS * LINK_WARP_SUMS / LINK_LANES];
  float4 weights[WARPS * LINK_WARP_WEIGHTS / LINK_LANES];
  struct Link links[2];  // this one and the next, in turns
  Exchange exchange;
} Shared;

typedef struct {
  local Shared* shared;
  LinkPointer link;
  int image, group, channel_tile, first_pixel, first_channel;
  // The work-item finishes one vector of pixels `row`, `row + rows` and so on, below `pixels`.
  int vectors, vector, rows, row, pixels;
  int channel, lanes;  // the vector's first in the tensor, and how many are left in its group
  int4 constants[1 + STEP_ROWS];  // the bias comes first
  uint2 operands[LINK_ROUNDS];
} Tile;

// The quotient and the remainder.
INLINE int2 divided(int dividend, struct LinkDivisor divisor) {
  const int quotient = mul_hi(2U * dividend, divisor.multiplier);
  return (int2)(quotient, dividend - quotient * divisor.value);
}

// A vector more than the channels, which spreads a product's stores over the banks.
INLINE int sums_pitch(const Tile* tile) { return tile->vectors + 1; }

// A ragged tensor's pixels are no whole vectors.
INLINE uint2 load_vector(global const ushort* from, bool is_wanted, int lanes, bool is_ragged,
                         uint otherwise) {
  if (!is_ragged) return load_8_if(is_wanted, from, otherwise * 0x10001);
  uint lane[LINK_LANES];
  UNROLL for (int i = 0; i < LINK_LANES; ++i) {
    lane[i] = load_2_if(is_wanted && i < lanes, from + i, otherwise);
  }
  return (uint2)(lane[0] | lane[1] << 16, lane[2] | lane[3] << 16);
}

INLINE void begin_tile(Tile* tile, int number) {
  LinkPointer link = tile->link;
  const int2 across = divided(number, link->channel_tiles);
  const int2 in_image = divided(across.x, link->pixel_tiles);
  const int2 in_group = divided(across.y, link->group_tiles);
  tile->image = in_image.x;
  tile->group = in_group.x;
  tile->channel_tile = across.y;
  tile->vectors = 1 << link->vector_shift;
  tile->first_pixel = in_image.y * link->tile_pixels;
  tile->first_channel = in_group.y * tile->vectors * LINK_LANES;

  tile->vector = get_local_id(0) & (tile->vectors - 1);
  tile->rows = ITEMS >> link->vector_shift;
  tile->row = (int)get_local_id(0) >> link->vector_shift;
  const int channel = tile->first_channel + tile->vector * LINK_LANES;
  tile->channel = tile->group * link->group_outputs + channel;
  tile->lanes = link->group_outputs - channel;
  tile->pixels = tile->lanes > 0 ? min(link->tile_pixels, link->pixels - tile->first_pixel) : 0;

  global const int4* column =
      (global const int4*)link->constants + tile->channel_tile * tile->vectors + tile->vector;
  UNROLL for (int i = 0; i <= STEP_ROWS; ++i) {
    const int row = i == 0 ? 0 : FIRST_STEP_ROW + i - 1;
    tile->constants[i] =
        as_int4(load_constant_16_if(tile->row < tile->pixels && i <= link->step_rows,
                                    column + row * (link->epilogue.row_length >> 2)));
  }
}

// Of the work-item's first vector, in a tensor of the output's shape.
INLINE int place_in_output(const Tile* tile, int pitch) {
  return (tile->image * tile->link->pixels + tile->first_pixel + tile->row) * pitch + tile->channel;
}

INLINE bool has_ragged_output(LinkPointer link) {
  return RAGGED_OUTPUTS && (link->group_outputs & (LINK_LANES - 1)) != 0;
}

// A form calls this with its own first loads, so that they all wait together.
INLINE void load_operands(Tile* tile) {
  LinkPointer link = tile->link;
  if (link->operand_pitch == 0) return;
  global const ushort* from =
      (global const ushort*)link->operand + place_in_output(tile, link->operand_pitch);
  UNROLL for (int round = 0; round < LINK_ROUNDS; ++round) {
    tile->operands[round] = load_vector(from + round * tile->rows * link->operand_pitch,
                                        tile->row + round * tile->rows < tile->pixels, tile->lanes,
                                        has_ragged_output(link), 0);
  }
}

#define LANE_OF(vector, i) (i == 0 ? vector.x : i == 1 ? vector.y : i == 2 ? vector.z : vector.w)

// Each of the ENDINGS is BEGIN_LANES, the host's steps, and END_LANES of their result.
#define BEGIN_LANES                                                      \
  UNROLL for (int lane = 0; lane < LINK_LANES; ++lane) {                 \
    const float x0 = LANE_OF(biased, lane);                              \
    const ushort operand = LANE_OF(as_ushort4(tile->operands[0]), lane); \
    struct {                                                             \
      int rows[STEP_ROWS + 1];                                           \
    } channels;                                                          \
    UNROLL for (int i = 0; i < STEP_ROWS; ++i) {                         \
      channels.rows[i] = LANE_OF(tile->constants[i + 1], lane);          \
    }
#define END_LANES(result)         \
  results[lane] = narrow(result); \
  }

INLINE void finish_tile(Tile* tile) {
  LinkPointer link = tile->link;
  const struct Epilogue epilogue = link->epilogue;
  const int split_pitch = link->tile_pixels * sums_pitch(tile);
  global ushort* to = (global ushort*)link->output + place_in_output(tile, link->output_pitch);
  barrier(CLK_LOCAL_MEM_FENCE);
  _Pragma("unroll 1") for (int pixel = tile->row; pixel < tile->pixels; pixel += tile->rows) {
    local const float4* sums = tile->shared->sums + pixel * sums_pitch(tile) + tile->vector;
    float4 biased = as_float4(tile->constants[0]) + sums[0];
    for (int split = 1; split < link->splits; ++split) biased += sums[split * split_pitch];

    ushort results[LINK_LANES];
    switch (link->ending) { ENDINGS }
    if (has_ragged_output(link)) {
      EACH(i, tile->lanes, LINK_LANES) to[i] = results[i];
    } else {
      *(global uint2*)to = as_uint2((ushort4)(results[0], results[1], results[2], results[3]));
    }
    to += tile->rows * link->output_pitch;
    UNROLL for (int i = 1; i < LINK_ROUNDS; ++i) tile->operands[i - 1] = tile->operands[i];
  }
}

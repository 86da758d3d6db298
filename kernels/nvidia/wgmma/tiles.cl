// Where tiles, their columns and their channels lie in the tensors.
// lib/variants/wgmma/problem.h and tiling.h describe the sizes that the host defines.

#pragma once

// The epilogue may call it.
#include "nvidia/wgmma/rescale_in_floats.cl"

#include "common/epilogue.cl"
#include "nvidia/hopper.cl"
#include "nvidia/wgmma/arguments.h"

// All that a launch reads and writes in global memory.
typedef struct {
  global const input_t* input;
  global const operand_t* operand;
  global output_t* output;
  global const uchar* maps;  // the input's, then the output's and the operand's for each pass
  global const uchar* weights;
  global const float* plain_weights;
  global const int* constants;
  struct Epilogue epilogue;
  uint padding;
  float smallest_trusted;
  global const uint4* prologue;  // its gate, or its affine pieces
} Tensors;

INLINE global const uchar* output_map(Tensors t, uint pass) { return t.maps + (1 + pass) * 128; }
INLINE global const uchar* operand_map(Tensors t, uint pass) {
  return output_map(t, PASSES + pass);
}

// A place is x, y, z and the image. The host defines sizes and strides as lists of four.
INLINE bool is_within(int4 place, int4 size) {
  const uint4 at = as_uint4(place);
  return (at.x < size.x) & (at.y < size.y) & (at.z < size.z);
}

INLINE index_t offset_of(int4 place, index_t x, index_t y, index_t z, index_t image) {
  return place.x * x + place.y * y + place.z * z + place.w * image;
}

typedef struct {
  int4 place;         // of its first output
  uint channel_tile;  // over all passes and groups
} Tile;

// A work-group takes every WORK_GROUPS-th tile. Neighbours read the same pixels.
#define FOR_EACH_TILE(id) for (uint id = get_group_id(0); id < TILES; id += WORK_GROUPS)
#define KEEPS_CHANNELS (WORK_GROUPS % CHANNEL_TILES == 0)

INLINE Tile tile_at(uint id) {
  const uint column = id / CHANNEL_TILES;
  const uint row = column / TILES_X;
  const uint plane = row / TILES_Y;
  // Where a tile's rows lie a gap apart, the next tiles take the rows between them.
  const uint y = row % TILES_Y / ROW_GAP * (TILE_ROWS * ROW_GAP) + row % TILES_Y % ROW_GAP;
  const Tile tile = {
      (int4)(column % TILES_X * TILE_WIDTH, y, plane % TILES_Z * TILE_PLANES, plane / TILES_Z),
      (KEEPS_CHANNELS ? (uint)get_group_id(0) : id) % CHANNEL_TILES};
  return tile;
}

// The input cell under an output's first tap.
INLINE int4 window_of(int4 output) { return output * (int4)(STRIDES) - (int4)(PADS); }

// A column of a tile's sums.
typedef struct {
  int4 place;
  bool is_output;
} Column;

INLINE Column column_at(Tile tile, uint index) {
  const bool is_one_row = TILE_ROWS * TILE_PLANES == 1;
  const uint row = index / COLUMN_PITCH;
  const int4 within = is_one_row
                          ? (int4)(index, 0, 0, 0)
                          : (int4)(index % COLUMN_PITCH, row % COLUMN_ROWS, row / COLUMN_ROWS, 0);
  const int4 place = tile.place + within * (int4)(1, ROW_GAP, 1, 1);
  const bool is_in_tile = index < COLUMN_PITCH * COLUMN_ROWS * TILE_PLANES;
  const Column column = {place, is_in_tile & is_within(place, (int4)(OUTPUT_SIZE))};
  return column;
}

// A warpgroup's 64 rows.
typedef struct {
  uint index;  // over all passes and groups
  uint pass;
  int channel;  // of the output, in its first row
  int count;    // of its group's channels from there on, which may be none
} Block;

INLINE Block block_at(uint index) {
  const uint group_blocks = GROUP_TILES * BLOCKS;
  const int first = index % group_blocks * 64;
  const Block block = {index, index / (GROUPS * group_blocks) % PASSES,
                       index / group_blocks % GROUPS * GROUP_OUTPUTS + first,
                       GROUP_OUTPUTS - first};
  return block;
}

// Which of a block's channels a work-item's upper (0) or lower (1) row is. The host orders the
// weights' rows to suit the store.
INLINE int channel_of_row(uint item, int lower) {
  return item / 32 * WARP_CHANNEL_STEP + item % 32 / 4 * LANE_CHANNEL_STEP +
         lower * LOWER_CHANNEL_STEP;
}

// The column of a work-item's sums[index].
INLINE uint column_of_sum(uint item, uint index) {
  return index / 4 * 8 + item % 4 * 2 + index % 2;
}

constant index_t kPassOutput[PASSES] = {PASS_OUTPUTS};
constant index_t kPassOperand[PASSES] = {PASS_OPERANDS};

// These two give a block's channel at the first pixel of its pass.
INLINE global output_t* output_of(Tensors t, Block block, int channel) {
  return t.output + kPassOutput[block.pass] +
         (block.channel + channel) * (index_t)OUTPUT_CHANNEL_STRIDE;
}

INLINE global const operand_t* operand_of(Tensors t, Block block, int channel) {
  return t.operand + kPassOperand[block.pass] +
         (block.channel + channel) * (index_t)OPERAND_CHANNEL_STRIDE;
}

// An element of the tensor that the epilogue reads, where there is one.
INLINE operand_t operand_at(Tensors t, Block block, int channel, Column column) {
  if (!(READS_OPERAND & column.is_output & (channel < block.count))) return 0;
  return operand_of(t, block, channel)[offset_of(column.place, OPERAND_STRIDES)];
}

// The copy engine cannot step over a gap, so there each row is a box.
#define BOXES_FOR(rows) (ROW_GAP > 1 ? (rows) : 1)
INLINE int4 box_place(int4 first, int box) { return first + (int4)(0, box * ROW_GAP, 0, 0); }

INLINE resultv result_of(Tensors t, sum_t sum, Channels channels, operand_t operand) {
  return finish_with(operand, sum, channels, t.epilogue, t.constants);
}

#if OUTPUT == BFLOAT16
#define FLOAT_PAIR "bf16x2"
#else
#define FLOAT_PAIR "f16x2"
#endif

// Two results as they are stored, in a word's low bits. Bytes leave room for the low half of
// `rest`.
#if IS_16_BIT_FLOAT(OUTPUT)
INLINE uint packed_pair(float first, float second, uint rest) {
  __asm__("cvt.rn." FLOAT_PAIR ".f32 %0, %2, %1;" : "=r"(rest) : "f"(first), "f"(second));
  return rest;
}
#elif defined(SATURATED_TYPE)
INLINE uint packed_pair(int first, int second, uint rest) {
  __asm__("cvt.pack.sat." SATURATED_TYPE ".s32.b32 %0, %2, %1, %0;"
          : "+r"(rest)
          : "r"(first), "r"(second));
  return rest;
}
#endif

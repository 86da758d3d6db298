// Results straight from the registers. A work-item's two rows are neighbouring channels, so where
// elements have four bytes, a warp fills whole sectors of memory.

#pragma once

#include "nvidia/wgmma/repair.cl"

// Columns of a work-item whose operands are loaded together. For float32 they take the registers of
// the runs.
#define AT_A_TIME (!READS_OPERAND ? 2 : INPUT == FLOAT32 ? COLUMNS / 8 : 4)

typedef output_t OutputPair __attribute__((ext_vector_type(2)));
typedef operand_t OperandPair __attribute__((ext_vector_type(2)));

INLINE OperandPair operands_at(Tensors t, Block block, int channel, Column column) {
  if (STORE_ELEMENTS == 1) {
    return (OperandPair)(operand_at(t, block, channel, column),
                         operand_at(t, block, channel + 1, column));
  }
  if (!(READS_OPERAND & column.is_output & (channel < block.count))) return 0;
  return *(global const OperandPair*)(operand_of(t, block, channel) +
                                      offset_of(column.place, OPERAND_STRIDES));
}

INLINE void store_pair(Tensors t, Block block, int channel, Column column, OutputPair pair) {
  global output_t* to = output_of(t, block, channel) + offset_of(column.place, OUTPUT_STRIDES);
  const bool has_first = column.is_output & (channel < block.count);
  if (STORE_ELEMENTS == 2 && has_first) *(global OutputPair*)to = pair;
  if (STORE_ELEMENTS == 2) return;
  if (has_first) to[0] = pair.x;
  if (column.is_output & (channel + 1 < block.count)) to[OUTPUT_CHANNEL_STRIDE] = pair.y;
}

INLINE void store_tile(local uchar* bytes, Tensors t, sum_t* sums, const Channels* channels,
                       Tile tile, Block block, uint turn, uint warpgroup, uint item) {
  repair(local_address(bytes), t, sums, tile, block, item);
  const int channel = channel_of_row(item, 0);
  UNROLL for (int first = 0; first < COLUMNS / 4; first += AT_A_TIME) {
    OperandPair operands[AT_A_TIME];
    uint lane = unhoisted(item);
    UNROLL for (int i = 0; i < AT_A_TIME; ++i) {
      const Column column = column_at(tile, column_of_sum(lane, 2 * (first + i) - i % 2));
      operands[i] = operands_at(t, block, channel, column);
    }
    lane = unhoisted(item);
    UNROLL for (int i = 0; i < AT_A_TIME; ++i) {
      const int upper = 2 * (first + i) - i % 2;
      const OutputPair pair = {narrow(result_of(t, sums[upper], channels[0], operands[i].x)),
                               narrow(result_of(t, sums[upper + 2], channels[1], operands[i].y))};
      store_pair(t, block, channel, column_at(tile, column_of_sum(lane, upper)), pair);
    }
  }
}

INLINE void begin_tile(uint memory, Tensors t, Tile tile, Block block, uint warpgroup, uint item) {}
INLINE void end_stores(void) {}

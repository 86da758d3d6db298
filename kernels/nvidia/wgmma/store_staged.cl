// Results through local memory. stmatrix transposes a warpgroup's 64 channels by COLUMNS into
// pixels of channels, which the copy engine stores as a box. A column that is no output pixel lies
// outside the tensor, and is dropped.
//
// The epilogue's operand takes the same way backwards: its box arrives while the products run, and
// the results then replace it.

#pragma once

#include "nvidia/wgmma/copy_out.cl"

#define OPERAND_BOX_BYTES (COLUMN_PITCH * COLUMN_ROWS * TILE_PLANES * ROW_BYTES)
#define STAGED_WORDS (OUTPUT == BYTE ? 2 : 4)  // of a work-item, for 16 columns

// The row that a work-item names to stmatrix and ldmatrix, among 16 columns.
INLINE uint matrix_row(uint item) {
  const uint at = OUTPUT == BYTE ? item % 16 * ROW_BYTES + item / 32 * 16
                                 : (item % 32 / 16 * 8 + item % 8) * ROW_BYTES + item / 32 * 32 +
                                       item / 8 % 2 * 16;
  return swizzled(at, ROW_BYTES);
}

// Takes the results of 16 columns, in the order of their sums.
INLINE void stage_columns(uint row, const resultv* r) {
  uint words[STAGED_WORDS];
#if IS_16_BIT_FLOAT(OUTPUT)
  UNROLL for (int i = 0; i < 4; ++i) words[i] = packed_pair(r[2 * i], r[2 * i + 1], 0);
  PTX("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
      "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]));
#else
  // Two channels of one pixel move as one 16-bit element.
  UNROLL for (int i = 0; i < 2; ++i) {
    words[i] = packed_pair(r[4 * i], r[4 * i + 2], packed_pair(r[4 * i + 1], r[4 * i + 3], 0)) ^
               PACKED_FLIP;
  }
  PTX("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(row), "r"(words[0]),
      "r"(words[1]));
#endif
}

// The reverse.
INLINE void unstage_columns(uint row, operand_t* operands) {
  uint words[STAGED_WORDS];
#if IS_16_BIT_FLOAT(OUTPUT)
  PTX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
      : "r"(row));
  UNROLL for (int i = 0; i < 8; ++i) operands[i] = words[i / 2] >> 16 * (i % 2);
#else
  PTX("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
      : "=r"(words[0]), "=r"(words[1])
      : "r"(row));
  UNROLL for (int i = 0; i < 8; ++i) operands[i] = words[i / 4] >> 16 * (i % 2) + 8 * (i / 2 % 2);
#endif
}

INLINE void begin_tile(uint memory, Tensors t, Tile tile, Block block, uint warpgroup, uint item) {
  if (!LOADS_OPERAND_BOXES || item != 0) return;
  const uint full = memory + OPERAND_FULL + 8 * warpgroup;
  wait_for_stores();
  arrive_and_expect(full, OPERAND_BOX_BYTES);
  for (int box = 0; box < BOXES_FOR(TILE_ROWS); ++box) {
    load_box(memory + STAGING + warpgroup * STAGING_BYTES + box * COLUMN_PITCH * ROW_BYTES,
             operand_map(t, block.pass), block.channel * sizeof(operand_t),
             box_place(tile.place, box), full, STREAMS_INPUT || STREAMS_OUTPUT);
  }
}

// `turn` counts the warpgroup's tiles.
INLINE void store_tile(local uchar* bytes, Tensors t, sum_t* sums, const Channels* channels,
                       Tile tile, Block block, uint turn, uint warpgroup, uint item) {
  const uint memory = local_address(bytes);
  const uint staging = STAGING + warpgroup * STAGING_BYTES;
  repair(memory, t, sums, tile, block, item);
  if (LOADS_OPERAND_BOXES) {
    wait_for(memory + OPERAND_FULL + 8 * warpgroup, turn & 1);
  } else {
    if (STORE == STORE_BOXES && item == 0) wait_for_stores();
    sync_warpgroup(warpgroup);
  }
  const uint first_row = memory + staging + matrix_row(item);
  operand_t staged[2][8];
  if (LOADS_OPERAND_BOXES) unstage_columns(first_row, staged[0]);
  UNROLL for (int group = 0; group < COLUMNS / 16; ++group) {
    const uint row = first_row + group * 16 * ROW_BYTES;
    if (LOADS_OPERAND_BOXES && group + 1 < COLUMNS / 16) {
      unstage_columns(row + 16 * ROW_BYTES, staged[(group + 1) % 2]);
    }
    const uint lane = READS_OPERAND && !LOADS_OPERAND_BOXES ? unhoisted(item) : item;
    resultv results[8];
    UNROLL for (int i = 0; i < 8; ++i) {
      const operand_t operand =
          LOADS_OPERAND_BOXES ? staged[group % 2][i]
                              : operand_at(t, block, channel_of_row(lane, i / 2 % 2),
                                           column_at(tile, column_of_sum(lane, 8 * group + i)));
      results[i] = result_of(t, sums[8 * group + i], channels[i / 2 % 2], operand);
    }
    stage_columns(row, results);
  }
  if (STORE == STORE_BOXES) publish_local_writes();
  sync_warpgroup(warpgroup);
  if (STORE == STORE_PIXELS) copy_pixels(bytes + staging, t, tile, block, unhoisted(item));
  if (STORE == STORE_PLANES) copy_planes(bytes + staging, t, tile, block, unhoisted(item));
  if (STORE != STORE_BOXES || item != 0) return;
  for (int box = 0; box < BOXES_FOR(TILE_ROWS); ++box) {
    store_box(memory + staging + box * COLUMN_PITCH * ROW_BYTES, output_map(t, block.pass),
              block.channel * sizeof(output_t), box_place(tile.place, box), STREAMS_OUTPUT);
  }
}

INLINE void end_stores(void) { wait_for_stores(); }

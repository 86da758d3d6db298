// Results whose pixels do not start on 16 bytes, where a team has all their channels. Its tile is
// then one run of the output, which it builds in local memory for the copy engine.
//
// The warpgroup that is done last stores the run, so none waits for the others, and one's epilogue
// overlaps another's products. A lone team has two runs and fills them in turn.

#pragma once

#include "nvidia/wgmma/repair.cl"

#define TEAM_RUNS (TEAMS == 1 ? 2 : 1)
#define OUTPUT_PIXEL_BYTES (GROUP_OUTPUTS * (int)sizeof(output_t))

#if OUTPUT == BYTE
#define ELEMENT_FORM "b8"
#define PAIR_FORM "b16"
#else
#define ELEMENT_FORM "b16"
#define PAIR_FORM "b32"
#endif
#define STAGE_IF(is_wanted, form, to, bits)                      \
  PTX("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.shared." form \
      " [%1], %2; }" ::"r"((int)(is_wanted)),                    \
      "r"(to), "r"(bits))

// Two neighbouring channels, of which the output has the first `count`.
INLINE void stage_pair(uint to, uint pair, int count, bool is_aligned) {
  if (is_aligned) {
    STAGE_IF(count > 1, PAIR_FORM, to, pair);
    if (GROUP_OUTPUTS % 2 != 0) STAGE_IF(count == 1, ELEMENT_FORM, to, pair);
  } else {
    STAGE_IF(count > 0, ELEMENT_FORM, to, pair);
    STAGE_IF(count > 1, ELEMENT_FORM, to + (uint)sizeof(output_t), pair >> 8 * sizeof(output_t));
  }
}

// Only the output's last run can end within a piece.
INLINE void store_run(local const uchar* run, Tensors t, Tile tile) {
  const int bytes = min(((int4)(OUTPUT_SIZE)).x - tile.place.x, TILE_WIDTH) * OUTPUT_PIXEL_BYTES;
  const int whole = bytes / 16 * 16;
  global uchar* to = (global uchar*)(t.output + tile.place.x * (index_t)GROUP_OUTPUTS);
  if (whole > 0) store_bytes(local_address(run), to, whole, STREAMS_OUTPUT);
#pragma unroll 1
  for (int i = whole; i < bytes; ++i) to[i] = run[i];
}

// Counts one more block in a run, and starts again from 0 after the last.
INLINE bool is_last_block(uint counter) {
  uint before;
  PTX("atom.acq_rel.cta.shared.inc.u32 %0, [%1], %2;"
      : "=r"(before)
      : "r"(counter), "n"(BLOCKS - 1));
  return before == BLOCKS - 1;
}

// `turn` counts the warpgroup's tiles.
INLINE void store_tile(local uchar* bytes, Tensors t, sum_t* sums, const Channels* channels,
                       Tile tile, Block block, uint turn, uint warpgroup, uint item) {
  const uint memory = local_address(bytes);
  const uint team = warpgroup / BLOCKS;
  const uint stage = team + turn % TEAM_RUNS;
  const uint run = STAGING + stage * (BLOCKS * STAGING_BYTES / TEAM_RUNS);
  repair(memory, t, sums, tile, block, item);
  if (turn > 0 && item == 0) {
    wait_for_stores();
    arrive(memory + RUN_EMPTY + 8 * (team + (turn - 1) % TEAM_RUNS));
  }
  wait_for(memory + RUN_EMPTY + 8 * stage, ~(turn / TEAM_RUNS) & 1);
  const int channel = channel_of_row(item, 0);
  const uint first = memory + run + column_of_sum(item, 0) * OUTPUT_PIXEL_BYTES +
                     (block.channel + channel) * sizeof(output_t);
  UNROLL for (int i = 0; i < COLUMNS / 4; ++i) {
    const int upper = 2 * i - i % 2;
    const Column column =
        column_at(tile, column_of_sum(READS_OPERAND ? unhoisted(item) : 0, upper));
    resultv results[2];
    UNROLL for (int h = 0; h < 2; ++h) {
      const operand_t operand = operand_at(t, block, channel + h, column);
      results[h] = result_of(t, sums[upper + 2 * h], channels[h], operand);
    }
    stage_pair(first + column_of_sum(0, upper) * OUTPUT_PIXEL_BYTES,
               packed_pair(results[0], results[1], 0) ^ PACKED_FLIP, block.count - channel,
               i * GROUP_OUTPUTS % 2 == 0);
  }
  publish_local_writes();
  sync_warpgroup(warpgroup);
  if (item == 0 && is_last_block(memory + RUN_BLOCKS + 4 * stage)) store_run(bytes + run, t, tile);
}

INLINE void begin_tile(uint memory, Tensors t, Tile tile, Block block, uint warpgroup, uint item) {}
INLINE void end_stores(void) { wait_for_stores(); }

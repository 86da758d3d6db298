// Convolution on wgmma, for sm_90: float16 and 8-bit.
//
// The weights are wgmma's 64 rows, and pixels its columns, of which it takes any multiple of 16.
// So a work-item needs the constants of only two channels, and tiles can be cut to fill the
// device. The pixels come from a patch of input cells in local memory, and every tap reads the
// same patch from another starting cell.
//
// Work-groups are persistent. One warpgroup feeds the rings. The others form TEAMS, each of BLOCKS
// warpgroups that share a tile's patches and take 64 channels each. Teams take tiles in turn, so
// one team's epilogue overlaps the next one's products.

#include "nvidia/wgmma/pipeline.cl"

#if THIN_INPUT
#include "nvidia/wgmma/feed_runs.cl"
#else
#include "nvidia/wgmma/feed_boxes.cl"
#endif
#if THIN_OUTPUT
#include "nvidia/wgmma/store_folded.cl"
#else
#include "nvidia/wgmma/store_boxes.cl"
#endif

// For each tap of a round: its first cell in its patch, and whether it is that patch's last tap.
constant uint kTapCell[TAPS] = {TAP_CELLS};
constant int kEndsPatch[TAPS] = {ENDS_PATCH};

INLINE void init_barriers(uint memory, uint item) {
  if (item < PATCH_STAGES) {
    init_barrier(memory + PATCH_LOADED + 8 * item, 1);
    init_barrier(memory + PATCH_FULL + 8 * item, PATCH_ARRIVALS);
    init_barrier(memory + PATCH_EMPTY + 8 * item, BLOCKS);
  }
  if (item < WEIGHT_STAGES) {
    init_barrier(memory + WEIGHTS_FULL + 8 * item, 1);
    init_barrier(memory + WEIGHTS_EMPTY + 8 * item, BLOCKS);
  }
  if (item < TEAMS) init_barrier(memory + TURNS + 8 * item, BLOCKS);
}

// The `empty` barriers of stages that products in flight still read; 0 for none.
typedef struct {
  uint patch, weights;
} Held;

INLINE void release(Held held, uint item) {
  if (item == 0 && held.patch != 0) arrive(held.patch);
  if (item == 0 && held.weights != 0) arrive(held.weights);
}

// Starts all the products of the work-group's `index`-th tile. The last are still in flight.
INLINE Held multiply_tile(uint memory, sum_t* sums, uint index, uint block, uint item) {
  Cursor patch = cursor_at(index * TILE_PATCHES, PATCH_STAGES);
  Cursor step = cursor_at(RESIDENT_WEIGHTS ? 0 : index * TILE_STEPS, WEIGHT_STAGES);
  Held held = {0, 0};
#pragma unroll 1
  for (int round = 0; round < ROUNDS; ++round) {
    UNROLL for (int tap = 0; tap < TAPS; ++tap) {
      const bool starts_patch = kEndsPatch[(tap + TAPS - 1) % TAPS];
      const bool starts_step = tap % STEP_TAPS == 0;
      const bool ends_step = (tap + 1) % STEP_TAPS == 0;
      if (starts_patch) wait_for(memory + PATCH_FULL + 8 * patch.stage, patch.parity);
      if (starts_step) wait_for(memory + WEIGHTS_FULL + 8 * step.stage, step.parity);
      if (starts_patch || starts_step) begin_products();

      const ulong rows =
          describe_operand(memory + WEIGHTS + step.stage * STEP_BYTES + block * 64 * CELL_BYTES,
                           CELL_BYTES, 8 * CELL_BYTES);
      const ulong columns = describe_operand(memory + PATCHES + patch.stage * PATCH_BYTES,
                                             CELL_BYTES, COLUMN_GROUP_CELLS * CELL_BYTES);
      UNROLL for (int k = 0; k < K_STEPS; ++k) {
        multiply(sums, rows + (tap % STEP_TAPS * TAP_BYTES + 32 * k) / 16,
                 columns + (kTapCell[tap] * CELL_BYTES + 32 * k) / 16, round + tap + k > 0);
      }
      if (!kEndsPatch[tap] && !ends_step) continue;

      commit_products();
      WAIT_FOR_PRODUCTS(1);
      release(held, item);
      held.patch = kEndsPatch[tap] ? memory + PATCH_EMPTY + 8 * patch.stage : 0;
      held.weights = ends_step && !RESIDENT_WEIGHTS ? memory + WEIGHTS_EMPTY + 8 * step.stage : 0;
      if (kEndsPatch[tap]) advance(&patch, PATCH_STAGES);
      if (ends_step) advance(&step, WEIGHT_STAGES);
    }
  }
  return held;
}

// weights: [channel tile][round][tap][block], each as it lies in local memory. `input` and
// `output` are tensors or tensor maps, as the feed and the store take them.
kernel __attribute__((reqd_work_group_size(128 * (CONSUMERS + 1), 1, 1))) void convolve_wgmma(
    global const uchar* restrict input, global const uchar* restrict weights,
    global const int* restrict constants, global uchar* restrict output, struct Geometry g,
    struct Epilogue epilogue) {
  local uchar bytes[LOCAL_BYTES] __attribute__((aligned(1024)));
  const uint memory = local_address(bytes);
  const uint item = get_local_id(0) % 128;
  const uint warpgroup = warp_uniform(get_local_id(0) / 128);
  if (warpgroup == 0) init_barriers(memory, item);
  if (warpgroup == CONSUMERS && item == 0 && !THIN_INPUT) prefetch_map(input);
  if (warpgroup == CONSUMERS) prepare_patches(memory, g, item, 128);
  publish_local_writes();
  barrier(CLK_LOCAL_MEM_FENCE);
  if (warpgroup == CONSUMERS) {
    feed(memory, input, weights, g, item);
    return;
  }

  const uint team = warpgroup / BLOCKS;
  if (item == 0) prepare_stores(output);
  sum_t sums[COLUMNS / 2] = {0};
  for (uint index = team; get_group_id(0) + index * WORK_GROUPS < TILES; index += TEAMS) {
    const Tile tile = tile_at(get_group_id(0) + index * WORK_GROUPS);
    const uint block = tile.channel_tile * BLOCKS + warpgroup % BLOCKS;
    const TileChannels channels = load_tile_channels(constants, epilogue, block, item);
    // A barrier's parity tells only two laps apart, so a team must not look at the rings before
    // the team ahead of it has passed.
    if (TEAMS > 1 && index > 0) wait_for(memory + TURNS + 8 * team, (index - 1) / TEAMS & 1);
    const Held held = multiply_tile(memory, sums, index, warpgroup % BLOCKS, item);
    if (TEAMS > 1 && item == 0) arrive(memory + TURNS + 8 * ((team + 1) % TEAMS));
    WAIT_FOR_PRODUCTS(0);
    release(held, item);
    settle(sums);
    store_tile(bytes + STAGING + warpgroup * STAGING_BYTES, output, sums, channels, tile, block,
               warpgroup, item, g, epilogue, constants);
  }
  if (item == 0) end_stores();
}

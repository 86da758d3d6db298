// Convolution on wgmma, for sm_90.
//
// The weights are wgmma's 64 rows, and pixels its columns, of which it takes any multiple of 16.
// So a work-item needs the constants of only two channels, and tiles can be cut to fill the
// device. The pixels come from a patch of input cells in local memory, and every tap reads the
// same patch from another starting cell.
//
// Work-groups are persistent. One warpgroup feeds the rings. The others form TEAMS, each of BLOCKS
// warpgroups that share a tile's patches and take 64 channels each. Teams take tiles in turn, so
// one team's epilogue overlaps the next one's products.

// The host defines FEED and STORE as one of these each, in the order of its own enumerations.
#define FEED_BOXES 0
#define FEED_PIECES 1
#define FEED_PLANES 2
#define FEED_RUNS 3
#define FEED_DENSE_RUNS 4
#define FEED_PLANE_BOXES 5
#define STORE_BOXES 0
#define STORE_PIXELS 1
#define STORE_PLANES 2
#define STORE_DIRECT 3
#define STORE_FOLDED 4
#define STORE_DENSE 5
#define FEEDS_BOXES (FEED == FEED_BOXES || FEED == FEED_PLANE_BOXES)

#include "nvidia/wgmma/products.cl"
#include "nvidia/wgmma/repair.cl"

#if FEEDS_BOXES
#include "nvidia/wgmma/feed_boxes.cl"
#else
#include "nvidia/wgmma/feed_gathered.cl"
#endif
#if STORE == STORE_FOLDED
#include "nvidia/wgmma/store_folded.cl"
#elif STORE == STORE_DENSE
#include "nvidia/wgmma/store_dense.cl"
#elif STORE == STORE_DIRECT
#include "nvidia/wgmma/store_direct.cl"
#else
#include "nvidia/wgmma/store_staged.cl"
#endif

// The lanes of a warp would take turns at this, so each warp has only a few barriers.
INLINE void init_barriers(uint memory, uint warp) {
  const uint stride = 8 * 4 * CONSUMERS;
  UNROLL for (uint first = PATCH_FULL; first < SAW_INEXACT; first += stride) {
    const uint at = first + 8 * warp;
    const uint arrivals = at < PATCH_EMPTY ? PATCH_ARRIVALS : at < WEIGHTS_FULL ? BLOCKS : 1;
    if (at < SAW_INEXACT) init_barrier(memory + at, arrivals);
  }
  if (INPUT == FLOAT32 && warp == 0) store_word(memory + SAW_INEXACT, 0);
  if (warp < STAGED_RUNS) store_word(memory + RUN_BLOCKS + 4 * warp, 0);
}

// A prefetch of the maps after this would cost a microsecond, and save nothing.
INLINE void acquire_maps(Tensors t) {
  if (FEEDS_BOXES) acquire_map(t.maps);
  UNROLL for (int pass = 0; pass < PASSES; ++pass) {
    if (STORE == STORE_BOXES) acquire_map(output_map(t, pass));
    if (LOADS_OPERAND_BOXES) acquire_map(operand_map(t, pass));
  }
}

INLINE void consume(local uchar* bytes, Tensors t, uint warpgroup, uint item) {
  const uint memory = local_address(bytes);
  const uint team = warpgroup / BLOCKS;
  sum_t sums[COLUMNS / 2] = {0};
  Channels channels[2];
  for (uint index = team; get_group_id(0) + index * WORK_GROUPS < TILES; index += TEAMS) {
    const Tile tile = tile_at(get_group_id(0) + index * WORK_GROUPS);
    const Block block = block_at(tile.channel_tile * BLOCKS + warpgroup % BLOCKS);
    if (index == team || !KEEPS_CHANNELS) {
      UNROLL for (int h = 0; h < 2; ++h) {
        const int channel = block.index * 64 + channel_of_row(item, h);
        channels[h] = load_channels(t.constants, t.epilogue, channel);
      }
    }
    begin_tile(memory, t, tile, block, warpgroup, item);
    // A barrier's parity tells only two laps apart, so a team must not look at the rings before
    // the team ahead of it has passed.
    if (TEAMS > 1 && index > 0) wait_for(memory + TURNS + 8 * team, (index - 1) / TEAMS & 1);
    const Held held = multiply_tile(memory, sums, index, warpgroup % BLOCKS, item);
    if (TEAMS > 1 && item == 0) arrive(memory + TURNS + 8 * ((team + 1) % TEAMS));
    end_products(sums, held, item);
    store_tile(bytes, t, sums, channels, tile, block, index / TEAMS, warpgroup, item);
  }
  if (item == 0) end_stores();
}

// Each buffer adds to the cost of a launch, so only a layer with a prologue has this one.
#ifdef PROLOGUE
#define IF_PROLOGUE(last) , last
#else
#define IF_PROLOGUE(last)
#endif

// weights: [channel tile][round][tap][block][part], each as it lies in local memory.
kernel __attribute__((reqd_work_group_size(128 * (CONSUMERS + 1), 1, 1))) void convolve_wgmma(
    global const input_t* restrict input, global const operand_t* restrict operand,
    global output_t* restrict output, global const uchar* maps, global const uchar* weights,
    global const float* plain_weights, global const int* restrict constants,
    struct Epilogue epilogue, struct WgmmaArguments a IF_PROLOGUE(global const uint4* prologue)) {
  const Tensors t = {input + a.input_offset,
                     operand + a.operand_offset,
                     output + a.output_offset,
                     maps,
                     weights,
                     plain_weights,
                     constants,
                     epilogue,
                     a.padding,
                     a.smallest_trusted IF_PROLOGUE(prologue)};
  local uchar bytes[LOCAL_BYTES] __attribute__((aligned(1024)));
  const uint memory = local_address(bytes);
  const uint item = get_local_id(0) % 128;
  const uint warp = warp_uniform(get_local_id(0) / 32);
  const uint warpgroup = warp / 4;
  if (warpgroup == CONSUMERS) {
    if (item == 0) acquire_maps(t);
    prepare_patches(memory, item, t.padding);
  } else if (item % 32 == 0) {
    init_barriers(memory, warp);
  }
  publish_local_writes();
  barrier(CLK_LOCAL_MEM_FENCE);
  if (warpgroup == CONSUMERS) {
    feed(memory, t, item);
  } else {
    consume(bytes, t, warpgroup, item);
  }
}

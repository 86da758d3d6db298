// Runs a table of links, which are small layers of 16-bit floats, in one launch. The work-groups
// share out each link's tiles, and meet at a barrier before the next reads anything.
//
// A link is data, so one short program serves a whole network and stays in the instruction cache.
// The host defines FORMS, NORMS and ENDINGS as the cases that its links need, STEP_ROWS as the most
// constants that an ending takes for each channel, and WARPS.

#include "nvidia/chain/norm.cl"
#include "nvidia/chain/product.cl"
#include "nvidia/chain/window.cl"

#define LINK_WORDS (sizeof(struct Link) / sizeof(long))

kernel void place_link(global struct Link* placed, struct Link link, global char* input,
                       global char* operand, global char* prologue, global char* output,
                       global char* weights, global char* constants) {
  link.input += (long)input;
  link.operand += (long)operand;
  link.prologue += (long)prologue;
  link.output += (long)output;
  link.weights = (long)weights;
  link.constants = (long)constants;
  *placed = link;
}

kernel void append_link(global struct Link* table, int index, global const struct Link* link) {
  table[index] = *link;
  if (index == 0) return;
  table[index - 1].next_weights = link->weights;
  table[index - 1].next_weight_lines = link->weight_lines;
}

INLINE void run_link(local Shared* shared, LinkPointer link, Grid* grid) {
  // A network's weights need not fit the cache, so each link asks for the next one's.
  const int line = get_local_id(0) * get_num_groups(0) + get_group_id(0);
  if (line < link->next_weight_lines) fetch_into_cache(link->next_weights + line * LINK_LINE_BYTES);

  // One with nothing to do must not arrive twice before another has arrived once.
  if (get_group_id(0) >= link->tiles) await_others(grid);
  for (int number = get_group_id(0); number < link->tiles; number += get_num_groups(0)) {
    Tile tile = {shared, link};
    begin_tile(&tile, number);
    switch (link->form) { FORMS }
    finish_tile(&tile);
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void run_links(global const long* table,
                                                                         int count,
                                                                         global int* arrivals) {
  local Shared shared;
  Grid grid = {arrivals, 0};
  const int item = get_local_id(0);
  if (item < LINK_WORDS) ((local long*)shared.links)[item] = table[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int done = 1;; ++done) {
    const long word = item < LINK_WORDS && done < count ? table[done * LINK_WORDS + item] : 0;
    run_link(&shared, &shared.links[(done - 1) & 1], &grid);
    if (done == count) break;
    if (item < LINK_WORDS) ((local long*)&shared.links[done & 1])[item] = word;
    arrive(&grid, done);
  }
  leave(&grid, count);
}

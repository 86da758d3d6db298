// The barrier across all work-groups, in two halves: a link works out its addresses and loads its
// weights between them.

#pragma once

#include "nvidia/chain/link.h"
#include "nvidia/warps.cl"

#define ITEMS (WARPS * 32)
#define RELEASING_ITEM (ITEMS - 32)
// A release stalls its warp, so another one watches, where warps take turns by themselves.
#if NVIDIA_SM
#define WATCHING_ITEM (ITEMS - 64)
#else
#define WATCHING_ITEM RELEASING_ITEM
#endif

typedef struct {
  global int* arrivals;
  int awaited;  // 0 where the work-group has seen all that it needs
} Grid;

INLINE void arrive(Grid* grid, int links_done) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == RELEASING_ITEM) release_increment(grid->arrivals);
  grid->awaited = links_done * (int)get_num_groups(0);
}

// Work-groups that do not all fit the device at once would wait for ever. The mark that one leaves
// when it gives up ends every later wait too, and the host then discards the results.
INLINE void await_others(Grid* grid) {
  if (grid->awaited > 0 && get_local_id(0) == WATCHING_ITEM) {
    int tries = 0;
    while (acquire(grid->arrivals) < grid->awaited) {
      if (++tries == MOST_TRIES) atomic_or(grid->arrivals, CHAIN_GAVE_UP);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  grid->awaited = 0;
}

// The last to leave clears the count for the next launch, unless it bears the mark.
INLINE void leave(Grid* grid, int links) {
  if (links > 1 && get_local_id(0) == RELEASING_ITEM &&
      atomic_inc(grid->arrivals) == links * (int)get_num_groups(0) - 1) {
    atomic_xchg(grid->arrivals, 0);
  }
}

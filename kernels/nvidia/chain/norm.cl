// A map with means of its rows, such as a layer norm. A tile has whole pixels, and a work-item one
// vector. The steps are a case of the host's NORMS, and leave the ending nothing to do.

#pragma once

#include "common/row_means.cl"
#include "nvidia/chain/tile.cl"

// Over the work-items that share a pixel. `by_warp` has a float for each warp.
INLINE float sum_across_pixel(const Tile* tile, float sum, local float* by_warp) {
  for (int bit = 1; bit < min(tile->vectors, 32); bit *= 2)
    sum += from_other_lane(&tile->shared->exchange, sum, bit);
  const int warps = tile->vectors / 32;
  if (warps < 2) return sum;
  if (get_local_id(0) % 32 == 0) by_warp[get_local_id(0) / 32] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0;
  for (int i = 0; i < warps; ++i) sum += by_warp[tile->row * warps + i];
  return sum;
}

INLINE void normalise(Tile* tile, Grid* grid, int steps, int means) {
  LinkPointer link = tile->link;
  const struct Epilogue epilogue = link->epilogue;
  const bool has_vector = tile->row < tile->pixels;
  await_others(grid);
  const float4 biased = widen_vector(load_8_if(
      has_vector, (global const ushort*)link->input + place_in_output(tile, link->input_pitch), 0));
  load_operands(tile);

  Row whole = {0}, *row = &whole;
  ushort results[LINK_LANES];
  EACH(pass, means + 1, ROW_MEANS + 1) {
    row->pass = pass;
    row->sum = 0;
    switch (steps) { NORMS }
    if (pass == means) continue;
    local float* by_warp = (local float*)tile->shared->weights + pass * WARPS;
    row->means[pass] =
        sum_across_pixel(tile, has_vector ? row->sum : 0.0f, by_warp) / link->group_inputs;
  }
  if (!has_vector) return;
  tile->shared->sums[tile->row * sums_pitch(tile) + tile->vector] =
      widen_vector(as_uint2((ushort4)(results[0], results[1], results[2], results[3])));
}

// How a copy or a pad finds its cells. The host defines REPEATS for borders other than a constant.

#pragma once

#include "common/words.cl"
#include "primitives/digits.cl"

// The input's cell for an output's. Outside the input it gives 0, and clears `is_inside`.
INLINE index_t source_cell(index_t cell, struct CopyAxis axis, int border, bool* is_inside) {
  const index_t extent = axis.extent;
  cell -= (index_t)axis.before;
  const bool is_own = (cell >= 0) & (cell < extent);
#if REPEATS
  if (is_own) return cell;
  if (border == BORDER_EDGE || extent == 1) return clamp(cell, (index_t)0, extent - 1);
  // The mirrored axis goes there and back again.
  const index_t repeated = border == BORDER_SYMMETRIC;
  const index_t period = 2 * (extent - 1 + repeated);
  const index_t phase = (cell < 0 ? -cell - repeated : cell) % period;
  return phase < extent ? phase : period - repeated - phase;
#else
  *is_inside &= is_own;
  return is_own ? cell : 0;
#endif
}

#ifndef OUTER_RANK
#define OUTER_RANK (int)outer->rank
#endif

// Finds where a row or a matrix starts, and returns whether it is in the input.
INLINE bool find_start(index_t index, const struct OuterAxes* outer, int border, index_t* from,
                       index_t* to) {
  bool is_inside = true;
  *from = outer->from;
  *to = outer->to;
  UNROLL for (int i = 0; i < MOST_OUTER_AXES; ++i) {
    if (i >= OUTER_RANK) break;
    const struct CopyAxis axis = outer->axes[i];
    const index_t cell = take_digit(&index, axis.size);
    *from += source_cell(cell, axis, border, &is_inside) * (index_t)axis.from_step;
    *to += cell * (index_t)axis.to_step;
  }
  return is_inside;
}

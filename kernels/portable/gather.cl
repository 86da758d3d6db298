// Moves elements: reshape, transpose, depth-to-space, pad, and each input of a concat. The host
// defines INPUT by the elements' size alone. Bytes pass through a table.

#include "common/connector_arguments.h"
#include "common/types.cl"

// -1 for a cell that takes the constant.
INLINE index_t fold(index_t cell, index_t extent, int border) {
  if (cell >= 0 && cell < extent) return cell;
  if (border == BORDER_CONSTANT) return -1;
  if (border == BORDER_EDGE || extent == 1) return clamp(cell, (index_t)0, extent - 1);
  const index_t repeated = border == BORDER_SYMMETRIC;
  const index_t period = 2 * (extent - 1 + repeated);
  const index_t phase = (cell % period + period) % period;
  return phase < extent ? phase : period - repeated - phase;
}

// `constants` holds the constant, and then for bytes the table.
kernel void gather(global const input_t* restrict input,
                   global const struct WalkAxis* restrict axes,
                   global const input_t* restrict constants, global input_t* restrict output,
                   struct Walk walk) {
  index_t rest = get_global_id(0);
  if (rest >= walk.size) return;
  index_t from = 0;
  index_t to = walk.start;
  bool is_inside = true;
  for (int i = walk.rank - 1; i >= 0; --i) {
    const index_t size = axes[i].size;
    const index_t coordinate = rest % size;
    rest /= size;
    const index_t cell = fold(coordinate - (index_t)axes[i].before, axes[i].extent, walk.choice);
    is_inside = is_inside && cell >= 0;
    from += cell * (index_t)axes[i].first_stride;
    to += coordinate * (index_t)axes[i].second_stride;
  }
#if INPUT == BYTE
  output[to] = constants[is_inside ? 1 + input[from] : 0];
#else
  output[to] = is_inside ? input[from] : constants[0];
#endif
}

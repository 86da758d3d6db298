// Copies the cells that a tensor of indices names. A work-item writes one element.

#include "common/types.cl"

kernel void look_up_cells(global const input_t* restrict input, global const int* restrict places,
                          global input_t* restrict output, long items, int cells, long indices,
                          long inner) {
  if (get_global_id(0) >= items) return;
  const index_t item = get_global_id(0);
  const index_t run = item / (index_t)inner;
  const index_t outer = run / (index_t)indices;
  const int place = places[run - outer * (index_t)indices];
  const int cell = clamp(place < 0 ? place + cells : place, 0, cells - 1);
  output[item] = input[(outer * cells + cell - run) * (index_t)inner + item];
}

// Copies the cells that a tensor of indices names. A work-item writes one element.
// With HAS_TABLES, each index has a table of what its bytes become.

#include "common/types.cl"

kernel void look_up_cells(global const input_t* restrict input, global const int* places,
                          global const uchar* tables, global input_t* restrict output, long items,
                          int cells, long indices, long inner, long start, long pitch) {
  if (get_global_id(0) >= items) return;
  const index_t item = get_global_id(0);
  const index_t run = item / (index_t)inner;
  const index_t outer = run / (index_t)indices;
  const index_t index = run - outer * (index_t)indices;
  const int place = places[index];
  const int cell = clamp(place < 0 ? place + cells : place, 0, cells - 1);
  const input_t found =
      input[(index_t)start + outer * (index_t)pitch + (cell - run) * (index_t)inner + item];
#if HAS_TABLES
  output[item] = tables[index * 256 + found];
#else
  output[item] = found;
#endif
}

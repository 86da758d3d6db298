// A concatenation of up to four inputs whose rows are whole vectors. One launch writes each line of
// the output at once, which memory takes faster than halves of it.

#include "primitives/digits.cl"

kernel void join_rows(global const uint4* restrict first, global const uint4* restrict second,
                      global const uint4* restrict third, global const uint4* restrict fourth,
                      global uint4* restrict output, struct JoinedRows rows) {
  index_t row = get_global_id(0);
  if (row >= (index_t)rows.items) return;
  const index_t column = take_digit(&row, rows.length);
#define IS_IN(i) (column < (index_t)rows.inputs[i].end)
#define PLACE_IN(i) ((index_t)rows.inputs[i].from + row * (index_t)rows.inputs[i].pitch + column)
  output[(index_t)rows.to + row * (index_t)rows.to_pitch + column] =
      IS_IN(0)   ? first[PLACE_IN(0)]
      : IS_IN(1) ? second[PLACE_IN(1)]
      : IS_IN(2) ? third[PLACE_IN(2)]
                 : fourth[PLACE_IN(3)];
}

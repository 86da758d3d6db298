// A batch of matrix products. A work-item sums ROWS rows of LANES columns.

#include "common/types.cl"

#if INPUT == INT32
#define MULTIPLY_ADD(x, y, sum) as_intv((uint)(x)*as_uintv(y) + as_uintv(sum))
#else
#define MULTIPLY_ADD(x, y, sum) ((x) * (y) + (sum))
#endif

kernel void multiply_matrices(global const input_t* restrict left,
                              global const input_t* restrict right,
                              global output_t* restrict output, long batch, long all_rows,
                              long all_terms, long all_columns, long left_step, long right_step) {
  const index_t rows = all_rows, terms = all_terms, columns = all_columns;
  const index_t across = (columns + LANES - 1) / LANES;
  const index_t down = (rows + ROWS - 1) / ROWS;
  if (get_global_id(0) >= batch * down * across) return;
  const index_t tile = get_global_id(0);
  const index_t column = tile % across * LANES;
  const index_t row = tile / across % down * ROWS;
  const index_t item = tile / across / down;
  const int count = min(columns - column, (index_t)LANES);
  left += item * left_step;
  right += item * right_step + column;

  sumv sums[ROWS];
  UNROLL for (int i = 0; i < ROWS; ++i) sums[i] = 0;
  for (index_t term = 0; term < terms; ++term, right += columns) {
    const sumv y =
        widen(count == LANES ? VECTOR(vload)(0, right) : load_lanes(right, count, false), 0, 0);
    UNROLL for (int i = 0; i < ROWS; ++i) {
      const sum_t x = widen_one(left[min(row + i, rows - 1) * terms + term], 0, 0);
      sums[i] = MULTIPLY_ADD(x, y, sums[i]);
    }
  }
  UNROLL for (int i = 0; i < ROWS; ++i) {
    if (row + i < rows)
      store_lanes(output + (item * rows + row + i) * columns + column, sums[i], count, false);
  }
}

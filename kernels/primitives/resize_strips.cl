// A linear resize that adds rows to a plane. A work-item walks down a strip of a column, and keeps
// the two input rows that it is between, while the next is on its way. The host has seen that an
// output's upper row is one of those two, and its lower row the lower one or the next.

#include "primitives/blends.cl"

// Where the order of the sum is free, a row's two cells are blended once for all that read them.
#define BLENDS_ROWS (SUMS_EXACTLY || (INPUT != BYTE && !ONNX_FLOATS))

// The whole numbers that stand for a weight of 1.
enum { X_ONE = SIXTEENTHS ? 16 : 2048, Y_ONE = SIXTEENTHS ? 16 : 8192 };

typedef struct {
  blendv left, right;
} Row;

typedef struct {
  uint4 left, right;
} StoredRow;

INLINE void load_row(StoredRow* row, global const input_t* input, const struct Places* places,
                     const Place* place, int y, int2 x) {
  row->left = load_cell(input, places, place, 0, y, x.lo);
  row->right = load_cell(input, places, place, 0, y, x.hi);
}

INLINE void widen_row(Row* row, const StoredRow* stored, float2 x_weights, int flip) {
  row->left = cell_values(stored->left, flip);
  row->right = cell_values(stored->right, flip);
#if SUMS_EXACTLY
  row->left = row->left * (int)(x_weights.lo * X_ONE) + row->right * (int)(x_weights.hi * X_ONE);
#elif BLENDS_ROWS
  row->left = row->left * x_weights.lo + row->right * x_weights.hi;
#endif
}

INLINE blendv blend_of(const Row* upper, const Row* lower, float2 y, float2 x) {
#if SUMS_EXACTLY
  return upper->left * (int)(y.lo * Y_ONE) + lower->left * (int)(y.hi * Y_ONE);
#elif BLENDS_ROWS
  return upper->left * y.lo + lower->left * y.hi;
#else
  blendv sum = INPUT == BYTE ? -0.0f : 0.0f;  // a compiler need not add -0
  FOR_EACH_TAP {
    const Row* row = j ? lower : upper;
    sum += term_of(i ? row->right : row->left, 1, j ? y.hi : y.lo, i ? x.hi : x.lo, true);
  }
  return sum;
#endif
}

kernel void resize_strips(global const input_t* restrict input, global const int* restrict cells,
                          global const float* restrict weights, global input_t* restrict output,
                          struct Places places, struct Resampling resampling) {
  Place place;
  if (!find_place(&places, &place)) return;
  const int flip = resampling.flip;
  const int2 x = vload2(place.x, cells + (index_t)resampling.x_start);
  const float2 x_weights = vload2(place.x, weights + (index_t)resampling.x_start);
  const int rows = min((int)places.strip_rows, (int)places.rows - place.y);
  cells += (index_t)resampling.y_start + 2 * (index_t)place.y;
  weights += (index_t)resampling.y_start + 2 * (index_t)place.y;
  const int last = cells[2 * rows - 1];
  int2 held = vload2(0, cells);
  StoredRow first, second, next;
  load_row(&first, input, &places, &place, held.lo, x);
  load_row(&second, input, &places, &place, held.hi, x);
  load_row(&next, input, &places, &place, min(held.hi + 1, last), x);
  Row upper, lower;
  widen_row(&upper, &first, x_weights, flip);
  widen_row(&lower, &second, x_weights, flip);
  for (int row = 0; row < rows; ++row) {
    const int2 y = vload2(row, cells);
    const float2 y_weights = vload2(row, weights);
    if (y.lo != held.lo) {
      upper.left = lower.left;
      upper.right = lower.right;
    }
    if (y.hi != held.hi) {
      widen_row(&lower, &next, x_weights, flip);
      load_row(&next, input, &places, &place, min(y.hi + 1, last), x);
    }
    held = y;
    const blendv sum = blend_of(&upper, &lower, y_weights, x_weights);
    store_cell(output, &places, &place, row, result_of(sum, flip));
  }
}

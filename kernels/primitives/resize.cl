// Every kind of resize: the host lists the cells and weights of each output plane, row and column.
// A cell of -1 lies outside a crop.

#include "primitives/blends.cl"

#ifdef TAPS_X
#define TAPS(AXIS, count) TAPS_##AXIS
#else
#define TAPS(AXIS, count) (count)
#endif

kernel void resize(global const input_t* restrict input, global const int* restrict cells,
                   global const float* restrict weights, global input_t* restrict output,
                   struct Places places, struct Resampling resampling) {
  Place place;
  if (!find_place(&places, &place)) return;
  const int z_taps = TAPS(Z, resampling.z_taps);
  const int y_taps = TAPS(Y, resampling.y_taps);
  const int x_taps = TAPS(X, resampling.x_taps);
  const index_t z = (index_t)place.z * z_taps;
  const index_t y = (index_t)resampling.y_start + (index_t)place.y * y_taps;
  const index_t x = (index_t)resampling.x_start + (index_t)place.x * x_taps;

  uint4 result;
  if ((cells[z] | cells[y] | cells[x]) < 0) {
    result = resampling.fill;
  } else if (z_taps * y_taps * x_taps == 1) {
    result = load_cell(input, &places, &place, cells[z], cells[y], cells[x]);
  } else {
    blendv sum = 0;
    FOR_EACH_TAP {
      const uint4 words =
          load_cell(input, &places, &place, cells[z + k], cells[y + j], cells[x + i]);
      sum += term_of(cell_values(words, resampling.flip), z_taps == 1 ? 1 : weights[z + k],
                     weights[y + j], weights[x + i], z_taps == 1);
    }
    result = result_of(sum, resampling.flip);
  }
  store_words(output + place.to, result);
}

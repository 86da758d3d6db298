// Every kind of resize: the host lists the cells and weights of each output plane, row and column.
// A cell of -1 lies outside a crop.

#include "primitives/places.cl"

#ifdef TAPS_X
#define TAPS(AXIS, count) TAPS_##AXIS
#else
#define TAPS(AXIS, count) (count)
#endif

// Runs the statement on the `values` of each tap. Columns change slowest, as in TensorFlow Lite.
#define FOR_BLEND(...)                                                                      \
  FOR_TAPS(i, X, x_taps) FOR_TAPS(j, Y, y_taps) FOR_TAPS(k, Z, z_taps) {                    \
    const sumv values = values_of(                                                          \
        load_cell(input, &places, &place, cells[z + k], cells[y + j], cells[x + i]), flip); \
    const float z_weight = z_taps == 1 ? 1 : weights[z + k];                                \
    const float y_weight = weights[y + j];                                                  \
    const float x_weight = weights[x + i];                                                  \
    __VA_ARGS__;                                                                            \
  }

// TensorFlow Lite's int8 weights are whole 1024ths. A plane's sums fit 32 bits, though their terms
// may wrap.
#if TAPS_Z == 1
#define EXACT_BITS 20
typedef uint exact_t;
typedef uintv exactv;
#define convert_exactv as_uintv
#else
#define EXACT_BITS 30
typedef long exact_t;
typedef longv exactv;
#define convert_exactv convert_longv
#endif

INLINE exact_t exact_weight(float z, float y, float x) {
  return (exact_t)(int)(z * (1 << (EXACT_BITS - 20))) * (int)(y * 1024) * (int)(x * 1024);
}

// Of a sum of levels. Ties go away from level 128, which is the stored 0.
INLINE intv round_exact(exactv sum) {
  const exactv half_level = (exact_t)1 << (EXACT_BITS - 1);
  return convert_intv((sum + (sum < 256 * half_level ? half_level - 1 : half_level)) >> EXACT_BITS);
}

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
  const int flip = resampling.flip;

  uint4 result;
  if ((cells[z] | cells[y] | cells[x]) < 0) {
    result = resampling.fill;
  } else if (z_taps * y_taps * x_taps == 1) {
    result = load_cell(input, &places, &place, cells[z], cells[y], cells[x]);
#if INPUT == BYTE
  } else if (resampling.sums_integers) {
    exactv sum = 0;
    FOR_BLEND(sum += convert_exactv(values) * exact_weight(z_weight, y_weight, x_weight))
    result = words_of(round_exact(sum), flip);
  } else {
    // The bias leaves in the first product, whose rounding is that of the level's own.
    floatv sum = 0;
    FOR_BLEND(const float first = z_taps == 1 ? y_weight : z_weight;
              const floatv once = fma(biased(values), (floatv)first, (floatv)(-BIAS * first));
              sum += rounded_product(z_taps == 1 ? once : once * y_weight, x_weight))
    result = words_of(convert_intv(CLAMP(floatv, sum + 0.5f, 0, 255)), flip);
#else
  } else {
    floatv sum = 0;
    FOR_BLEND(sum += values * (z_weight * y_weight * x_weight))
    result = words_of(sum, 0);
#endif
  }
  store_words(output + place.to, result);
}

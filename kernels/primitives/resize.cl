// Every kind of resize: the host lists the cells and weights of each output plane, row and column.
// A cell of -1 lies outside a crop. It may define SUMS_EXACTLY or ONNX_FLOATS, by the rules
// of lib/numerics/resize_taps.h.

#include "primitives/places.cl"

#ifdef TAPS_X
#define TAPS(AXIS, count) TAPS_##AXIS
#else
#define TAPS(AXIS, count) (count)
#endif

// A float sum follows its framework's order.
#if ONNX_FLOATS
#define FOR_EACH_TAP FOR_TAPS(k, Z, z_taps) FOR_TAPS(j, Y, y_taps) FOR_TAPS(i, X, x_taps)
#else
#define FOR_EACH_TAP FOR_TAPS(i, X, x_taps) FOR_TAPS(j, Y, y_taps) FOR_TAPS(k, Z, z_taps)
#endif

// Exact weights are whole 2048ths. A plane's sums fit 32 bits, though their terms may wrap.
#if SUMS_EXACTLY && TAPS_Z == 1
#define EXACT_BITS 22
typedef uint blend_t;
typedef uintv blendv;
#define convert_blendv as_uintv
#elif SUMS_EXACTLY
#define EXACT_BITS 33
typedef long blend_t;
typedef longv blendv;
#define convert_blendv convert_longv
#else
typedef floatv blendv;
#endif

// `z` is 1 in a plane.
INLINE blendv term_of(sumv values, float z, float y, float x, bool is_plane, int flip) {
#if SUMS_EXACTLY
  return convert_blendv(values) *
         ((blend_t)(int)(z * (1 << (EXACT_BITS - 22))) * (int)(y * 2048) * (int)(x * 2048));
#elif ONNX_FLOATS && INPUT == BYTE
  return rounded_product(biased(values) - (BIAS + flip), x * y * z);
#elif ONNX_FLOATS
  return rounded_product(values, x * y * z);
#elif INPUT == BYTE
  // The bias leaves in the first product, whose rounding is that of the level's own.
  const float first = is_plane ? y : z;
  const floatv once = fma(biased(values), (floatv)first, (floatv)(-BIAS * first));
  return rounded_product(is_plane ? once : once * y, x);
#else
  return values * (z * y * x);
#endif
}

INLINE sumv result_of(blendv sum, const struct Resampling* resampling) {
#if SUMS_EXACTLY
  const blendv half_level = (blend_t)1 << (EXACT_BITS - 1);
  const blendv lowest_up = resampling->ties_away ? 256 * half_level : (blendv)0;
  return convert_intv((sum + (sum < lowest_up ? half_level - 1 : half_level)) >> EXACT_BITS);
#elif ONNX_FLOATS && INPUT == BYTE
  return convert_intv(sum) + resampling->flip;
#elif INPUT == BYTE
  return convert_intv(CLAMP(floatv, sum + 0.5f, 0, 255));
#else
  return sum;
#endif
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
      sum += term_of(values_of(words, resampling.flip), z_taps == 1 ? 1 : weights[z + k],
                     weights[y + j], weights[x + i], z_taps == 1, resampling.flip);
    }
    result = words_of(result_of(sum, &resampling), resampling.flip);
  }
  store_words(output + place.to, result);
}

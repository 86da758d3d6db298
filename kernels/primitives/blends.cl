// How a resize weighs its taps. By the rules of lib/numerics/resize_taps.h, the host may define
// ONNX_FLOATS, or SUMS_EXACTLY and with it TIES_AWAY from level 128, which is int8's 0.

#pragma once

#include "primitives/places.cl"

// A float sum follows its framework's order.
#if ONNX_FLOATS
#define FOR_EACH_TAP FOR_TAPS(k, Z, z_taps) FOR_TAPS(j, Y, y_taps) FOR_TAPS(i, X, x_taps)
#else
#define FOR_EACH_TAP FOR_TAPS(i, X, x_taps) FOR_TAPS(j, Y, y_taps) FOR_TAPS(k, Z, z_taps)
#endif

// Exact weights are whole 2048ths. A plane's sums fill 32 bits, though their terms may wrap.
// Where all are whole SIXTEENTHS, as in doubling, two sums share a word: the even lanes' words come
// first, then the odd ones'.
#if SIXTEENTHS
#define EACH_SHORT 0x00010001U
typedef uint blend_t;
typedef uint8 blendv;
#elif SUMS_EXACTLY && TAPS_Z == 1
#define EXACT_BITS 24
typedef uint blend_t;
typedef uintv blendv;
#define convert_blendv as_uintv
#elif SUMS_EXACTLY
#define EXACT_BITS 33
typedef long blend_t;
typedef longv blendv;
#define convert_blendv convert_longv
#else
typedef float blend_t;
typedef floatv blendv;
#endif

INLINE blendv cell_values(uint4 words, int flip) {
#if SIXTEENTHS
  return ((uint8)(words, words >> 8) ^ flip * EACH_SHORT) & 255 * EACH_SHORT;
#elif SUMS_EXACTLY
  return convert_blendv(values_of(words, flip));
#elif INPUT == BYTE
  return biased_levels(words, flip) - (BIAS + (ONNX_FLOATS ? flip : 0));
#else
  return values_of(words, 0);
#endif
}

#if !SIXTEENTHS  // those are weighed row by row
// `z` is 1 in a plane.
INLINE blendv term_of(blendv values, float z, float y, float x, bool is_plane) {
#if SUMS_EXACTLY
  return values *
         ((blend_t)(int)(z * (1 << (EXACT_BITS - 22))) * (int)(y * 2048) * (int)(x * 2048));
#elif ONNX_FLOATS
  return rounded_product(values, x * y * z);
#elif INPUT == BYTE
  return rounded_product((is_plane ? values : values * z) * y, x);
#else
  return values * (z * y * x);
#endif
}
#endif

INLINE uint4 result_of(blendv sum, int flip) {
  // From level 128 on, the top bit gives a tie the 1 that it lacks.
#if SIXTEENTHS
  sum += (128 - TIES_AWAY) * EACH_SHORT;
  if (TIES_AWAY) sum += sum >> 15 & EACH_SHORT;
  return bitselect(sum.hi, sum.lo >> 8, (uint4)(255 * EACH_SHORT)) ^ flip * EACH_BYTE;
#elif SUMS_EXACTLY
  sum += ((blend_t)1 << (EXACT_BITS - 1)) - TIES_AWAY;
  if (TIES_AWAY) sum += sum >> (EXACT_BITS + 7);
  return packed_bytes(VECTOR(convert_uint)(sum >> (EXACT_BITS - 24)), true) ^ flip * EACH_BYTE;
#elif ONNX_FLOATS && INPUT == BYTE
  return words_of(convert_intv(sum) + flip, flip);
#elif INPUT == BYTE
  return words_of(convert_intv(CLAMP(floatv, sum + 0.5f, 0, 255)), flip);
#else
  return words_of(sum, 0);
#endif
}

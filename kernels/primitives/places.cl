// Where a pool's or a resize's work-item is. It gives one vector of each pixel in a strip down a
// column, which for most kernels is one pixel.
//
// For a small window the host may define TAPS_Z, TAPS_Y and TAPS_X. The loops over it then unroll,
// and all its loads are under way at once.

#pragma once

#include "common/words.cl"
#include "primitives/digits.cl"

#ifdef TAPS_X
#define FOR_TAPS(tap, AXIS, count) UNROLL for (int tap = 0; tap < TAPS_##AXIS; ++tap)
#else
#define FOR_TAPS(tap, AXIS, count) for (int tap = 0; tap < (count); ++tap)
#endif

typedef struct {
  index_t from;  // the same lanes of the input image's first pixel
  index_t to;
  int z, y, x;
} Place;

// False for a spare work-item.
INLINE bool find_place(const struct Places* places, Place* place) {
  index_t rest = get_global_id(0);
  if (rest >= (index_t)places->items) return false;
  const index_t lane = take_digit(&rest, places->vectors) * LANES;
  place->x = take_digit(&rest, places->x);
  place->y = take_digit(&rest, places->strips) * (int)places->strip_rows;
  const index_t pixel =
      (rest * (index_t)places->rows + place->y) * (index_t)places->x.value + place->x;
  place->to = (index_t)places->to + pixel * (index_t)places->to_pitch + lane;
  place->z = take_digit(&rest, places->z);
  place->from = (index_t)places->from + rest * (index_t)places->outer_step + lane;
  return true;
}

INLINE uint4 load_cell(global const input_t* input, const struct Places* places, const Place* place,
                       int z, int y, int x) {
  return load_words(input + (place->from + z * (index_t)places->z_step +
                             y * (index_t)places->y_step + x * (index_t)places->x_step));
}

// `row` counts from the strip's first.
INLINE void store_cell(global input_t* output, const struct Places* places, const Place* place,
                       int row, uint4 words) {
  const index_t step = (index_t)places->x.value * (index_t)places->to_pitch;
  store_words(output + (place->to + row * step), words);
}

// A product that is not fused with the sum after it. OpenCL promises that for the pragma, which
// holds for the rest of the program. The fma is for back ends that fuse whatever they can.
#if INPUT == BYTE || ONNX_FLOATS
#pragma OPENCL FP_CONTRACT OFF
#endif
INLINE floatv rounded_product(floatv a, float b) { return fma(a, (floatv)b, (floatv)0.0f); }

// 2^23 plus a number below that, which spares a slow conversion.
#define BIAS 8388608.0f
INLINE floatv biased(intv number) { return as_floatv(number | 0x4B000000); }

INLINE floatv biased_levels(uint4 words, int flip) {
#if NVIDIA_SM
  const Words levels = {words ^ flip * EACH_BYTE};
  LANES_OF(floatv, uint) reals;
  UNROLL for (int i = 0; i < LANES; ++i) {
    reals.lane[i] = pick_bytes(levels.word[i / 4], as_uint(BIAS), 0x7540 + i % 4);
  }
  return reals.all;
#else
  return biased(convert_intv(values_of(words, flip)));
#endif
}

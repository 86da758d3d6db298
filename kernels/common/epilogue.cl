// The end of every kernel: bias, rescale, activation, saturation. It maps values and stores none,
// since each kernel has its own tile layout.
//
// Float layers define ACTIVATION. Integer layers define RESCALE as the name of a rescale function,
// and TABLE where a byte table follows it. lib/variants/common/epilogue.cpp makes the constants,
// and docs/numerics.md has the formulas. An NVIDIA kernel with one lane may define SCALAR_PTX, for
// shorter forms of the same results.

#pragma once

#include "common/activations.cl"
#include "common/types.cl"

#define CONSTANT_ROWS 4

// The constants of LANES neighbouring channels. Rows that a rescale ignores are never loaded.
typedef struct {
  intv bias, first, second, third;
} Channels;

// `channel` is a multiple of LANES.
INLINE Channels load_channels(global const int* constants, struct Epilogue epilogue, int channel) {
  global const intv* row = (global const intv*)(constants + channel);
  const int pitch = epilogue.row_length / LANES;
  const Channels channels = {row[0], row[pitch], row[2 * pitch], row[3 * pitch]};
  return channels;
}

#ifdef ACTIVATION

INLINE floatv finish(floatv sum, Channels channels, struct Epilogue epilogue,
                     global const int* constants) {
  return ACTIVATION(sum + as_floatv(channels.bias), epilogue.a, epilogue.b,
                    as_floatv(channels.first));
}

#elif defined(RESCALE)

INLINE intv wrapping_add(intv a, intv b) { return as_intv(as_uintv(a) + as_uintv(b)); }

INLINE intv add_zero_point(intv steps, struct Epilogue e) {
  return CLAMP(intv, steps, e.low - e.zero_point, e.high - e.zero_point) + e.zero_point;
}

INLINE intv rescale_none(intv sum, Channels c, struct Epilogue e) {
  return wrapping_add(sum, c.bias);
}

// first: the multiplier. second and third: the left and the right shift.
INLINE intv rescale_round_twice(intv sum, Channels c, struct Epilogue e) {
  intv value = wrapping_add(sum, c.bias);
#if SHIFTS_LEFT
  const intv limit = (intv)INT_MAX >> c.second;
  value = value > limit    ? (intv)INT_MAX
          : value < ~limit ? (intv)INT_MIN
                           : as_intv(as_uintv(value) << as_uintv(c.second));
#endif
  // (value * multiplier + 2^30) >> 31, from the product's halves: GPUs have no 64-bit multiplier.
  const uintv low = as_uintv(value) * as_uintv(c.first);
  const intv high = as_intv(2 * as_uintv(mul_hi(value, c.first)) + ((low >> 30) + 1 >> 1));
  const uintv right = as_uintv(c.third);
  const intv magnitude = as_intv((abs(high) + ((uintv)1 << right >> 1)) >> right);
  return add_zero_point(high < 0 ? -magnitude : magnitude, e);
}

// round_twice with both shifts merged, where the host has shown that nothing overflows. The bias
// comes times 4, which leaves the high product one bit of fraction. first: the multiplier.
// second: both roundings' halves and the zero point, in those units. third: the whole shift.
INLINE intv rescale_round_twice_bounded(intv sum, Channels c, struct Epilogue e) {
#ifdef SCALAR_PTX
  // The same, in four instructions: a 64-bit addend holds the fraction.
  const int value = as_int((uint)sum * 2 + (c.bias >> 1));
  long product;
  __asm__("mad.wide.s32 %0, %1, %2, %3;"
          : "=l"(product)
          : "r"(value), "r"(c.first), "l"((long)c.second << 31));
  const int result = ((int)(product >> 32) + (value >> 31)) >> (c.third - 1);
#else
  const intv value = as_intv(as_uintv(sum) * 4 + as_uintv(c.bias));
  const intv away_from_zero = 2 * (value >> 31);
  const intv result = (mul_hi(value, c.first) + c.second + away_from_zero) >> c.third;
#endif
#ifdef STORE_SATURATES
  return result;
#else
  return CLAMP(intv, result, e.low, e.high);
#endif
}

// first: the multiplier. second: the whole shift.
INLINE intv rescale_round_once(intv sum, Channels c, struct Epilogue e) {
  const longv product = convert_longv(wrapping_add(sum, c.bias)) * convert_longv(c.first);
  const longv halves = product >> convert_longv(c.second - 1);
  return add_zero_point(PASTE(convert_intv, _sat)((halves + 1) >> 1), e);
}

// first: the scale's bits. The clamp also keeps the product out of a fused multiply-add.
INLINE intv rescale_float32(intv sum, Channels c, struct Epilogue e) {
  const floatv product = convert_floatv(wrapping_add(sum, c.bias)) * as_floatv(c.first);
  const floatv steps =
      CLAMP(floatv, product, (float)(e.low - e.zero_point), (float)(e.high - e.zero_point));
  // Adding 1.5 * 2^23 leaves the nearest even integer in the low bits.
  return as_intv(steps + 12582912.0f) + (e.zero_point - 0x4B400000);
}

// A double-precision product, for devices that have no doubles. The scale is m * 2^-third, where
// first and second are the halves of m, which has its top bit set.
INLINE intv rescale_float64(intv sum, Channels c, struct Epilogue e) {
  const intv value = wrapping_add(sum, c.bias);
  const ulongv magnitude = convert_ulongv(abs(value));
  const ulongv lead = clz(magnitude | 1);
  ulongv product = mul_hi(magnitude << lead, upsample(as_uintv(c.first), as_uintv(c.second))) >> 1;
  // Rounding to 53 bits matters only where it reaches a tie, and half a last place does the same.
  product += (ulongv)256 << (product >> 62);
  const longv shift = convert_longv(lead) + convert_longv(c.third) - 66;
  const ulongv halves = product >> convert_ulongv(CLAMP(longv, shift, 0L, 63L));
  const intv steps = PASTE(convert_intv, _sat)((halves + 1) >> 1);
  return add_zero_point(value < 0 ? -steps : steps, e);
}

// The `scale` stage of requantize. The bias includes the offset. first: the multiplier.
// second: the shift.
INLINE intv rescale_scale_stage(intv sum, Channels c, struct Epilogue e) {
  const intv product = as_intv(as_uintv(wrapping_add(sum, c.bias)) * as_uintv(c.first));
  return CLAMP(intv, product >> c.second, e.low, e.high);
}

// The `float` stage of requantize. first: the multiplier's bits. The inner clamp changes no
// result: it keeps the product out of a fused multiply-add.
INLINE intv rescale_float_stage(intv sum, Channels c, struct Epilogue e) {
  const floatv product = convert_floatv(wrapping_add(sum, c.bias)) * as_floatv(c.first);
  const floatv shifted = CLAMP(floatv, product, -0x1p40f, 0x1p40f) + (float)e.zero_point;
  return convert_intv(round(CLAMP(floatv, shifted, (float)e.low, (float)e.high)));
}

INLINE intv finish(intv sum, Channels channels, struct Epilogue epilogue,
                   global const int* constants) {
  LANES_OF(intv, int) result;
  result.all = PASTE(rescale_, RESCALE)(sum, channels, epilogue);
#ifdef TABLE
  global const uchar* table =
      (global const uchar*)(constants + CONSTANT_ROWS * epilogue.row_length);
  UNROLL for (int i = 0; i < LANES; ++i) result.lane[i] = table[result.lane[i] & 255];
#endif
  return result.all;
}

#endif

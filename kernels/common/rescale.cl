// Each convention's way from 32-bit sums to a quantized type. docs/numerics.md has the formulas,
// and lib/variants/common/rescale.cpp makes the constants.

#pragma once

#include "common/types.cl"

// The constants of LANES channels. Those that a rescale ignores are never loaded.
typedef struct {
  intv bias;
  intv multiplier;  // an integer, or a float's bits
  intv shift;       // to the right
  intv extra;       // which a few rescales need, each for its own end
} Rescale;

INLINE Rescale rescale_with(intv bias, intv multiplier, intv shift, intv extra) {
  KEEP_EARLIER_STORES;
  const Rescale rescale = {bias, multiplier, shift, extra};
  return rescale;
}

INLINE struct Bounds bounds_of(int zero_point, int low, int high) {
  KEEP_EARLIER_STORES;
  const struct Bounds bounds = {zero_point, low, high};
  return bounds;
}

INLINE intv wrapping_add(intv a, intv b) { return as_intv(as_uintv(a) + as_uintv(b)); }

// PoCL makes mul_hi of four products of 16 bits. x86 multiplies every other lane into 64.
INLINE intv high_product(intv a, intv b) {
#if defined(__x86_64__) && LANES >= 8
  typedef long pairs __attribute__((ext_vector_type(LANES / 2)));
  const pairs x = __builtin_astype(a, pairs), y = __builtin_astype(b, pairs);
  intv high = as_intv((x >> 32) * (y >> 32));
  high.even = as_intv((x << 32 >> 32) * (y << 32 >> 32)).odd;
  return high;
#else
  return mul_hi(a, b);
#endif
}

INLINE intv add_zero_point(intv steps, struct Bounds e) {
  return CLAMP(intv, steps, e.low - e.zero_point, e.high - e.zero_point) + e.zero_point;
}

INLINE intv rescale_none(intv sum, Rescale c, struct Bounds e) { return wrapping_add(sum, c.bias); }

INLINE intv rescale_round_twice(intv sum, Rescale c, struct Bounds e) {
  intv value = wrapping_add(sum, c.bias);
#if SHIFTS_LEFT
  const intv left_shift = c.extra;
  const intv limit = (intv)INT_MAX >> left_shift;
  value = value > limit    ? (intv)INT_MAX
          : value < ~limit ? (intv)INT_MIN
                           : as_intv(as_uintv(value) << as_uintv(left_shift));
#endif
  // (value * multiplier + 2^30) >> 31, from the product's halves: GPUs have no 64-bit multiplier.
  const uintv low = as_uintv(value) * as_uintv(c.multiplier);
  const intv high =
      as_intv(2 * as_uintv(high_product(value, c.multiplier)) + ((low >> 30) + 1 >> 1));
  const uintv right = as_uintv(c.shift);
  const intv magnitude = as_intv((abs(high) + ((uintv)1 << right >> 1)) >> right);
  return add_zero_point(high < 0 ? -magnitude : magnitude, e);
}

// round_twice with both shifts merged, where the host has shown that nothing overflows. The bias
// comes times 4, which leaves the high product one bit of fraction.
INLINE intv rescale_round_twice_bounded(intv sum, Rescale c, struct Bounds e) {
  const intv addend = c.extra;  // both roundings' halves and the zero point, in those units
#if NVIDIA_SM && LANES == 1
  // The same, in four instructions: a 64-bit addend holds the fraction.
  const int value = as_int((uint)sum * 2 + (c.bias >> 1));
  int high;  // ptxas would make three instructions of a mad.wide
  __asm__("{ .reg .b32 low; mad.lo.cc.u32 low, %1, %2, %3; madc.hi.s32 %0, %1, %2, %4; }"
          : "=r"(high)
          : "r"(value), "r"(c.multiplier), "r"((uint)addend << 31), "r"(addend >> 1));
  const int result = (high + (value >> 31)) >> (c.shift - 1);
#else
  const intv value = as_intv(as_uintv(sum) * 4 + as_uintv(c.bias));
  const intv away_from_zero = 2 * (value >> 31);
  const intv result = (high_product(value, c.multiplier) + addend + away_from_zero) >> c.shift;
#endif
#ifdef STORE_SATURATES
  return result;
#else
  return CLAMP(intv, result, e.low, e.high);
#endif
}

INLINE intv rescale_round_once(intv sum, Rescale c, struct Bounds e) {
  const longv product = convert_longv(wrapping_add(sum, c.bias)) * convert_longv(c.multiplier);
  const longv halves = product >> convert_longv(c.shift - 1);
  return add_zero_point(PASTE(convert_intv, _sat)((halves + 1) >> 1), e);
}

// The clamp also keeps a product out of a fused multiply-add.
INLINE intv nearest_step(floatv steps, struct Bounds e) {
  steps = CLAMP(floatv, steps, (float)(e.low - e.zero_point), (float)(e.high - e.zero_point));
  // Adding 1.5 * 2^23 leaves the nearest even integer in the low bits.
  return as_intv(steps + 12582912.0f) + (e.zero_point - 0x4B400000);
}

INLINE intv rescale_float32(intv sum, Rescale c, struct Bounds e) {
  return nearest_step(convert_floatv(wrapping_add(sum, c.bias)) * as_floatv(c.multiplier), e);
}

// A double-precision product, for devices that have no doubles. The scale is m * 2^-shift. The
// multiplier and the extra are the high and the low half of m, which has its top bit set.
INLINE intv float64_steps(ulongv magnitude, Rescale c) {
  const ulongv lead = clz(magnitude | 1);
  ulongv product =
      mul_hi(magnitude << lead, upsample(as_uintv(c.multiplier), as_uintv(c.extra))) >> 1;
  // Rounding to 53 bits matters only where it reaches a tie, and half a last place does the same.
  product += (ulongv)256 << (product >> 62);
  const longv shift = convert_longv(lead) + convert_longv(c.shift) - 66;
  const ulongv halves = product >> convert_ulongv(CLAMP(longv, shift, 0L, 63L));
  return PASTE(convert_intv, _sat)((halves + 1) >> 1);
}

INLINE intv rescale_float64(intv sum, Rescale c, struct Bounds e) {
  const intv value = wrapping_add(sum, c.bias);
  const intv steps = float64_steps(convert_ulongv(abs(value)), c);
  return add_zero_point(value < 0 ? -steps : steps, e);
}

// The `scale` stage of requantize. The bias includes the offset.
INLINE intv rescale_scale_stage(intv sum, Rescale c, struct Bounds e) {
  const intv product = as_intv(as_uintv(wrapping_add(sum, c.bias)) * as_uintv(c.multiplier));
  return CLAMP(intv, product >> c.shift, e.low, e.high);
}

// The `float` stage of requantize. The inner clamp changes no
// result: it keeps the product out of a fused multiply-add.
INLINE intv rescale_float_stage(intv sum, Rescale c, struct Bounds e) {
  const floatv product = convert_floatv(wrapping_add(sum, c.bias)) * as_floatv(c.multiplier);
  const floatv shifted = CLAMP(floatv, product, -0x1p40f, 0x1p40f) + (float)e.zero_point;
  return convert_intv(round(CLAMP(floatv, shifted, (float)e.low, (float)e.high)));
}

// What the steps of a map or an epilogue call. lib/variants/common/steps.cpp writes the calls.
//
// A step's value is a floatv or an intv. Of a byte's intv, only the low 8 bits count.

#pragma once

#include "common/activations.cl"
#include "common/rescale.cl"

#define WHOLE(i) epilogue.parameters[i]
#define REAL(i) as_float(epilogue.parameters[i])

// Bit i is set if step i's clamp has no bounds. Without it, all clamps share a program.
#ifndef IDLE_CLAMPS
#define IDLE_CLAMPS 0
#endif

INLINE floatv clamp_step(int step, floatv x, float low, float high) {
  return IDLE_CLAMPS >> step & 1 ? x : bounded(x, low, high);
}

// These two round a result as storing it would. The compiler cannot see that the addend is -0, so
// it can fuse a product with this sum, which changes nothing, but not with the next step's.
INLINE floatv as_stored_float(floatv x, float minus_zero) { return x + minus_zero; }
#define AS_STORED(type, x) widen_##type(narrow_##type(x))

// fmin and fmax would swallow NaN.
INLINE floatv least_of(floatv x, floatv y) { return x < y || isnan(x) ? x : y; }
INLINE floatv greatest_of(floatv x, floatv y) { return x > y || isnan(x) ? x : y; }
INLINE floatv squared(floatv x) { return x * x; }

// Division by 0 gives 0, and by -1 wraps. Either would stop a CPU.
INLINE intv whole_quotient(intv x, intv y) {
  const intv is_odd_case = y == 0 || y == -1;
  return is_odd_case ? as_intv(as_uintv(x) * as_uintv(y)) : x / (is_odd_case ? (intv)1 : y);
}

INLINE intv whole_part(floatv x) { return PASTE(convert_intv, _sat)(isnan(x) ? (floatv)0.0f : x); }

// The integer that a value's low bits stand for, in a type whose range starts at `low`.
INLINE intv wrapped(intv x, int low, int mask) { return ((x & mask) ^ -low) + low; }

INLINE intv look_up(global const uchar* tables, intv index) {
  LANES_OF(intv, int) bytes;
  bytes.all = index;
  UNROLL for (int i = 0; i < LANES; ++i) bytes.lane[i] = tables[bytes.lane[i]];
  return bytes.all;
}

INLINE intv look_up_shorts(global const uchar* table, intv index) {
  LANES_OF(intv, int) entries = {index};
  UNROLL for (int i = 0; i < LANES; ++i) entries.lane[i] =
      ((global const short*)table)[entries.lane[i]];
  return entries.all;
}

INLINE intv saturated_product(intv x, intv y) {
  return PASTE(convert_intv, _sat)(convert_longv(x) * convert_longv(y));
}

// A byte in the low bits of 2^23 adds itself to it, which saves a conversion. `raised_zero` is
// 2^23 plus the zero point, as the flipped byte counts it.
INLINE floatv centred_byte(intv byte, int flip, float raised_zero) {
  return as_floatv((byte & 255) ^ (as_int(0x1p23f) | flip)) - raised_zero;
}

// Arithmetic on two centred bytes, in the output's steps. The host has tried it on every pair.
INLINE floatv add_bytes(floatv x, floatv y, float of_x, float of_y) {
  return fma(x, (floatv)of_x, y * of_y);
}

INLINE floatv multiply_bytes(floatv x, floatv y, float factor, float away) {
  const floatv product = x * y;
  return fma(product, (floatv)factor, copysign((floatv)away, product));
}

// Adding 1.5 * 2^23 leaves the nearest even integer in the low bits.
#define ROUNDER 12582912.0f
#define NEAR_TIE 0.499f  // as kNearTie on the host

// For steps below 2^22. A GPU adds the zero point along with the first bound.
INLINE intv nearest_byte(floatv steps, struct Bounds bounds) {
  const intv stored = as_intv(steps + ROUNDER) + (bounds.zero_point - as_int(ROUNDER));
  return min(max(stored, (intv)bounds.low), (intv)bounds.high);
}

// Where that is right only away from ties, the few near one are looked up.
INLINE intv nearest_or_listed(floatv steps, struct Bounds bounds, global const uchar* table,
                              intv index) {
  const LANES_OF(floatv, float) distance = {fabs(steps - (steps + ROUNDER - ROUNDER))};
  const LANES_OF(intv, uint) entry = {index};
  LANES_OF(intv, int) bytes = {nearest_byte(steps, bounds)};
  UNROLL for (int i = 0; i < LANES; ++i) {
    if (distance.lane[i] > NEAR_TIE) bytes.lane[i] = table[entry.lane[i]];
  }
  return bytes.all;
}

// OpenCL's division is approximate. Two corrections with a correctly rounded reciprocal give the
// correctly rounded quotient (Markstein); XNNPACK makes none. The prescale brings the divisor into
// [1, 2), and with the clamp keeps every step clear of overflow.
INLINE floatv steps_of(floatv x, float prescale, float scale, float reciprocal, int corrections) {
  const floatv dividend = CLAMP(floatv, isnan(x) ? (floatv)0.0f : x * prescale, -0x1p18f, 0x1p18f);
  floatv quotient = dividend * reciprocal;
  UNROLL for (int i = 0; i < corrections; ++i) {
    const floatv remainder = fma(quotient, (floatv)-scale, dividend);
    quotient = fma(remainder, (floatv)reciprocal, quotient);
  }
  return quotient;
}

INLINE floatv as_float16_steps(floatv steps) {
  const floatv stored = AS_STORED(ushort, steps);
  return CLAMP(floatv, stored, -0x1p18f, 0x1p18f);
}

INLINE intv quantize(floatv steps, bool ties_to_even, struct Bounds bounds) {
  return add_zero_point(convert_intv(ties_to_even ? rint(steps) : round(steps)), bounds);
}

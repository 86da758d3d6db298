// What pools and reductions share.

#pragma once

#include "common/activations.cl"
#include "primitives/digits.cl"

// NaN goes through.
#define LARGEST(a, b) (((b) > (a)) | ((b) != (b)) ? (b) : (a))
#define LEAST(a, b) (((b) < (a)) | ((b) != (b)) ? (b) : (a))

// Floats are summed about this many at a time, which keeps a long sum accurate.
#define BANKED_TERMS 256

// Adds a part to a long sum, and returns what rounding left out, for the next part to start from.
INLINE floatv bank(floatv* total, floatv part) {
  const floatv before = *total;
  *total += part;
  return isfinite(*total) ? part - (*total - before) : (floatv)0.0f;
}

// The host defines LONG_SUMS where a float would not hold a sum of bytes exactly.
#if LONG_SUMS
typedef long threshold_t;
typedef longv thresholdv;
#else
typedef float threshold_t;
typedef floatv thresholdv;
#endif

// An 8-bit average never falls as its sum rises, and is one of the two levels around the true one.
// So the host gives, for each level, the least sum that its convention puts above it.
INLINE intv average_levels(thresholdv sums, float count, const struct Levels* levels,
                           global const threshold_t* thresholds) {
  const floatv near = convert_floatv(sums) * (levels->factor / count) + levels->output_zero;
  const LANES_OF(thresholdv, threshold_t) sum = {sums};
  LANES_OF(intv, int) level = {convert_intv(fmin(fmax(near, levels->low), levels->high))};
  UNROLL for (int i = 0; i < LANES; ++i) level.lane[i] += sum.lane[i] >= thresholds[level.lane[i]];
  return level.all;
}

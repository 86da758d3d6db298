// What pools and reductions share.

#pragma once

#include "common/activations.cl"
#include "common/words.cl"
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

// Sums of bytes, two in each word. Those of the even bytes are what the odd ones leave of the
// words'.
typedef struct {
  uint4 words, odd;
} ShortSums;

// `times` is 0 or 1, which costs a GPU less than a choice.
INLINE void add_levels(ShortSums* sums, uint4 levels, uint times) {
  Words odd = {levels};
#if NVIDIA_SM
  UNROLL for (int i = 0; i < 4; ++i) odd.word[i] = pick_bytes(odd.word[i], 0, 0x4341);
#else
  odd.all = levels >> 8 & 0x00FF00FF;
#endif
  sums->words += levels * times;
  sums->odd += odd.all * times;
}

INLINE intv lanes_of_sums(const ShortSums* sums) {
  const Words even = {sums->words - (sums->odd << 8)};
  const Words odd = {sums->odd};
  LANES_OF(intv, int) lanes;
  UNROLL for (int i = 0; i < LANES; ++i) {
    lanes.lane[i] = (i % 2 ? odd.word[i / 4] : even.word[i / 4]) >> i % 4 / 2 * 16 & 0xFFFF;
  }
  return lanes.all;
}

// A word's top byte decides its order, so each of the four takes a turn there.
typedef struct {
  uint4 by_byte[4];
} TopBytes;

// A flip of the top bit is a sum, which a GPU does along with the shift.
INLINE void raise_top_bytes(TopBytes* largest, uint4 words, int flip) {
  UNROLL for (int b = 0; b < 4; ++b) {
    largest->by_byte[b] = max(largest->by_byte[b], (words << (24 - 8 * b)) + ((uint)flip << 24));
  }
}

INLINE uint4 clamped_words(const TopBytes* largest, const struct Levels* levels) {
  uint4 words = 0;
  UNROLL for (int b = 0; b < 4; ++b) {
    words |= CLAMP(uint4, largest->by_byte[b] >> 24, (uint)levels->low, (uint)levels->high)
             << 8 * b;
  }
  return words ^ levels->flip * EACH_BYTE;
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
#if AVERAGE_STRAYS  // from those two
  for (int i = 0; i < LANES; ++i) {
    int found = 0;
    for (int step = 128; step > 0; step /= 2)
      found += sum.lane[i] >= thresholds[found + step - 1] ? step : 0;
    level.lane[i] = found;
  }
#else
  UNROLL for (int i = 0; i < LANES; ++i) level.lane[i] += sum.lane[i] >= thresholds[level.lane[i]];
#endif
  return level.all;
}

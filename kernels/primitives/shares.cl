// From a softmax's powers and their sum to its outputs. lib/numerics/softmax_rule.cpp has the 8-bit
// rules, and the host defines FIXED_POINT for TensorFlow Lite's.

#pragma once

#include "primitives/folds.cl"

#if INPUT == BYTE

INLINE int high_product(int a, int b) { return ((long)a * b + (1L << 30)) >> 31; }

INLINE uint reciprocal_of(int x) {
  int guess = 1515870810 + high_product(x, -1010580540);
  for (int i = 0; i < 3; ++i) guess += 4 * high_product(guess, (1 << 29) - high_product(x, guess));
  return min(2U * guess, (uint)INT_MAX);
}

// What turns a group's powers into steps above the output's zero point.
typedef struct {
  // TensorFlow Lite's two roundings, in one: (power * factor + bias) >> 32 >> shift.
  uint factor, shift;
  ulong bias;
  // The other rule is power * gain / sum, less 12 bits. A float gets within a step of it.
  float ratio;
  ulong sum;
} Share;

INLINE void find_share(Share* share, long sum, long gain) {
  const int bits = 64 - clz(sum);
  share->factor = 2 * reciprocal_of((ulong)sum << (64 - bits) >> 33);
  share->shift = min(bits + 3, 31);
  // Past that shift, every share is 0. The powers come with 2048 added.
  const ulong halves = bits + 3 > 31 ? 0 : (1UL << 31) + (1UL << (31 + share->shift));
  share->bias = halves - 2048UL * share->factor;
  share->ratio = (float)gain / (float)sum / 4096;
  share->sum = sum;
}

INLINE int fixed_point_steps(uint power, const Share* share) {
  return (uint)(((ulong)power * share->factor + share->bias) >> 32) >> share->shift;
}

INLINE int quotient_steps(uint power, const Share* share, uint gain) {
  const float near = fmin(power * share->ratio, 256.0f);
  const uint below = near;
  // The first test keeps the product within 64 bits.
  return below + ((near > 0.25f) & ((ulong)power * gain >= (4096 * below + 2048) * share->sum));
}

#else

typedef struct {
  float ratio;
} Share;

INLINE void find_share(Share* share, float sum, long gain) { share->ratio = 1.0f / sum; }

#endif

enum { SHARES = ALONG ? 1 : LANES };

INLINE void find_shares(Share* shares, totalv sum, long gain) {
  const LANES_OF(totalv, total_t) sums = {sum};
  UNROLL for (int i = 0; i < SHARES; ++i) find_share(shares + i, sums.lane[i], gain);
}

INLINE uint4 shared_out(sumv powers, const Share* shares, long gain, const struct Levels* levels) {
  LANES_OF(sumv, sum_t) results = {powers};
  UNROLL for (int i = 0; i < LANES; ++i) {
    const Share* share = shares + i % SHARES;
#if INPUT != BYTE
    results.lane[i] *= share->ratio;
#elif FIXED_POINT
    results.lane[i] = min(fixed_point_steps(results.lane[i], share), 255);
#else
    results.lane[i] =
        min(quotient_steps(results.lane[i], share, gain) + (int)levels->output_zero, 255);
#endif
  }
  return words_of(results.all, levels->flip);
}

#ifdef ITEMS
// The next barrier publishes the copy.
#define DECLARE_TABLE(table, powers)                             \
  local int table[INPUT == BYTE ? 256 : 1];                      \
  UNROLL for (int i = 0; INPUT == BYTE && i < 256; i += ITEMS) { \
    const uint entry = i + get_local_id(0);                      \
    if (entry < 256) table[entry] = powers[entry];               \
  }
#else
#define DECLARE_TABLE(table, powers) TABLE table = powers
#endif

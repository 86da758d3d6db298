// The ways to fold a group's members into one total. A fold is always a constant, so that only its
// own line of each function is compiled.

#pragma once

#include "primitives/sums.cl"

#if INPUT != BYTE
typedef float total_t;
typedef floatv totalv;
#define convert_totalv convert_floatv
#elif LONG_SUMS
typedef long total_t;
typedef longv totalv;
#define convert_totalv convert_longv
#else
typedef int total_t;
typedef intv totalv;
#define convert_totalv convert_intv
#endif

#if INPUT == BYTE
#define LOWEST_VALUE 0
#define HIGHEST_VALUE 255
#define max_total max
#else
#define LOWEST_VALUE (-INFINITY)
#define HIGHEST_VALUE INFINITY
#define max_total fmax
#endif

enum Fold {
  FOLD_SUM,
  FOLD_PRODUCT,
  FOLD_LEAST,
  FOLD_LARGEST,
  FOLD_LARGEST_NUMBER,  // which is quicker, since it passes over NaN
  FOLD_POWERS
};

// A work-group keeps a table in local memory, which serves scattered reads faster.
#ifdef ITEMS
#define TABLE local const int*
#else
#define TABLE global const int*
#endif

// What a term may need besides its member.
typedef struct {
  sumv pivot;  // from an earlier fold
  float exponent_scale;
  TABLE powers;  // of bytes, the last of which is the pivot's
} Terms;

INLINE intv look_up(TABLE table, intv indices) {
  LANES_OF(intv, int) entries = {indices};
  UNROLL for (int i = 0; i < LANES; ++i) entries.lane[i] = table[entries.lane[i]];
  return entries.all;
}

INLINE sumv power_of(sumv values, const Terms* terms) {
#if INPUT == BYTE
  return look_up(terms->powers, values + (255 - terms->pivot));
#else
  return exp2((values - terms->pivot) * terms->exponent_scale);
#endif
}

// TensorFlow Lite's 8-bit softmax rounds 12 bits off each power before it sums them. The host has
// added the half.
INLINE totalv summed_power(sumv power) {
#if FIXED_POINT
  return convert_totalv(as_uintv(power) >> 12);
#else
  return convert_totalv(power);
#endif
}

INLINE totalv term_of(enum Fold fold, sumv values, const Terms* terms) {
  if (fold == FOLD_POWERS) return summed_power(power_of(values, terms));
  return convert_totalv(values);
}

INLINE bool adds(enum Fold fold) { return fold == FOLD_SUM || fold == FOLD_POWERS; }

INLINE bool ignores_repeats(enum Fold fold) { return !adds(fold) && fold != FOLD_PRODUCT; }

INLINE totalv empty_total(enum Fold fold) {
  if (fold == FOLD_LARGEST || fold == FOLD_LARGEST_NUMBER) return LOWEST_VALUE;
  if (fold == FOLD_LEAST) return HIGHEST_VALUE;
  return fold == FOLD_PRODUCT ? 1 : 0;
}

INLINE totalv join(enum Fold fold, totalv a, totalv b) {
  if (fold == FOLD_PRODUCT) return a * b;
  if (fold == FOLD_LEAST) return LEAST(a, b);
  if (fold == FOLD_LARGEST) return LARGEST(a, b);
  if (fold == FOLD_LARGEST_NUMBER) return max_total(a, b);
  return a + b;
}

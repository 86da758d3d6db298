// Max and average pools. For bytes, the host defines SUMS_REALS where the convention averages
// dequantized values, and SHORT_SUMS where 16 bits hold a window's sum.

#include "primitives/places.cl"
#include "primitives/sums.cl"

// The cells from `low` to `high` that a window's taps reach.
typedef struct {
  int first, count;
} Span;

INLINE Span span_of(const struct WindowAxis* axis, int position, int low, int high) {
  const int dilation = axis->dilation.value;
  const int start = position * axis->stride - axis->pad;
  const int skipped = quotient(max(low - start, 0) + dilation - 1, axis->dilation);
  const Span span = {start + skipped * dilation,
                     min((int)quotient(high - start, axis->dilation) + 1, axis->taps) - skipped};
  return span;
}

INLINE Span inputs_of(const struct WindowAxis* axis, int position) {
  return span_of(axis, position, 0, axis->input - 1);
}

INLINE long counted(const struct WindowAxis* axis, int position) {
  return span_of(axis, position, axis->first_counted, axis->last_counted).count;
}

// An unrolled loop may pass the span's end, and then meets its last cell again.
INLINE int cell_of(const struct WindowAxis* axis, Span span, int tap) {
  return span.first + min(tap, span.count - 1) * (int)axis->dilation.value;
}

// Runs the statement on the `words` of each tap, in the tensor's order.
#define FOR_WINDOW(...)                                                            \
  const Span z = inputs_of(&windows.z, place.z);                                   \
  const Span y = inputs_of(&windows.y, place.y);                                   \
  const Span x = inputs_of(&windows.x, place.x);                                   \
  FOR_TAPS(k, Z, z.count) FOR_TAPS(j, Y, y.count) FOR_TAPS(i, X, x.count) {        \
    uint4 words = load_cell(input, &places, &place, cell_of(&windows.z, z, k),     \
                            cell_of(&windows.y, y, j), cell_of(&windows.x, x, i)); \
    const bool is_repeated = (k >= z.count) | (j >= y.count) | (i >= x.count);     \
    __VA_ARGS__;                                                                   \
  }

kernel void max_pool(global const input_t* restrict input, global input_t* restrict output,
                     struct Places places, struct Windows windows, struct Levels levels) {
  Place place;
  if (!find_place(&places, &place)) return;
#if INPUT == BYTE
  TopBytes largest = {0};
  FOR_WINDOW(raise_top_bytes(&largest, words, levels.flip))
  store_words(output + place.to, clamped_words(&largest, &levels));
#else
  floatv largest = -INFINITY;
  FOR_WINDOW(const floatv values = values_of(words, 0); largest = LARGEST(largest, values))
  store_words(output + place.to, words_of(bounded(largest, levels.low, levels.high), 0));
#endif
}

typedef struct {
#if SHORT_SUMS
  ShortSums part;
#else
  thresholdv part;
  floatv banked;
#endif
  index_t terms;
} Sum;

INLINE void add_words(Sum* sum, uint4 words, const struct Levels* levels) {
  ++sum->terms;
#if SHORT_SUMS
  add_levels(&sum->part, words ^ levels->flip * EACH_BYTE, 1);
#elif LONG_SUMS
  sum->part += convert_longv(values_of(words, levels->flip) - levels->zero);
#elif INPUT == BYTE
  const floatv steps = biased_levels(words, levels->flip) - (BIAS + levels->zero);
  sum->part += SUMS_REALS ? rounded_product(steps, levels->scale) : steps;
#else
  sum->part += values_of(words, 0);
  if (sum->terms % BANKED_TERMS == 0) sum->part = bank(&sum->banked, sum->part);
#endif
}

// Bytes have lost their zero point.
INLINE thresholdv total_of(const Sum* sum, const struct Levels* levels) {
#if SHORT_SUMS
  return biased(lanes_of_sums(&sum->part)) - (BIAS + (int)sum->terms * levels->zero);
#elif INPUT == BYTE
  return sum->part;
#else
  return sum->banked + sum->part;
#endif
}

// For bytes, `counts` lists each divisor that a window can have, and `thresholds` a row for each.
kernel void average_pool(global const input_t* restrict input, global input_t* restrict output,
                         struct Places places, struct Windows windows, struct Levels levels,
                         global const long* restrict counts,
                         global const threshold_t* restrict thresholds) {
  Place place;
  if (!find_place(&places, &place)) return;
  const uint4 zeros = (levels.zero ^ levels.flip) * EACH_BYTE;
  Sum sum = {0};
  FOR_WINDOW(add_words(&sum, is_repeated ? zeros : words, &levels))
  const long count =
      counted(&windows.z, place.z) * counted(&windows.y, place.y) * counted(&windows.x, place.x);
#if INPUT == BYTE
  for (; *counts != count; ++counts) thresholds += 256;
  const intv result = average_levels(total_of(&sum, &levels), count, &levels, thresholds);
#else
  const floatv result = bounded(total_of(&sum, &levels) / (float)count, levels.low, levels.high);
#endif
  store_words(output + place.to, words_of(result, levels.flip));
}

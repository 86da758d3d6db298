// Pools with a small plane for a window. A work-item takes ROWS outputs down a column, so it folds
// each input row across once, for all the windows that hold it. The host also defines STRIDE_Y and
// AVERAGES, and CLAMPS if an average of bytes can pass its bounds.

#include "primitives/places.cl"
#include "primitives/sums.cl"

// A cell outside the input has been read from the nearest one, which is in the window too.
#if INPUT != BYTE && AVERAGES
typedef struct {
  floatv sum;
} Fold;

INLINE void start_fold(Fold* fold, uint4 words, bool is_inside, int flip) {
  fold->sum = values_of(is_inside ? words : 0, 0);
}

INLINE void join(Fold* fold, const Fold* other) { fold->sum += other->sum; }

#elif INPUT != BYTE
// fmax passes over NaN, which the sum of the magnitudes keeps.
typedef struct {
  floatv largest, magnitudes;
} Fold;

INLINE void start_fold(Fold* fold, uint4 words, bool is_inside, int flip) {
  fold->largest = values_of(words, 0);
  fold->magnitudes = fabs(fold->largest);
}

INLINE void join(Fold* fold, const Fold* other) {
  fold->largest = fmax(fold->largest, other->largest);
  fold->magnitudes += other->magnitudes;
}

#elif AVERAGES
typedef ShortSums Fold;

INLINE void start_fold(Fold* fold, uint4 words, bool is_inside, int flip) {
  fold->words = fold->odd = 0;
  add_levels(fold, words ^ flip * EACH_BYTE, is_inside);
}

INLINE void join(Fold* fold, const Fold* other) {
  fold->words += other->words;
  fold->odd += other->odd;
}

#else
typedef TopBytes Fold;

INLINE void start_fold(Fold* fold, uint4 words, bool is_inside, int flip) {
  UNROLL for (int b = 0; b < 4; ++b) fold->by_byte[b] = 0;
  raise_top_bytes(fold, words, flip);
}

INLINE void join(Fold* fold, const Fold* other) {
  UNROLL for (int b = 0; b < 4; ++b) fold->by_byte[b] = max(fold->by_byte[b], other->by_byte[b]);
}
#endif

// Of a window that has `cells` of the input, and an average that divides by `count`.
INLINE uint4 result_of(const Fold* fold, int cells, int count, const struct Levels* levels,
                       global const uint4* lines) {
#if INPUT != BYTE && AVERAGES
  return words_of(bounded(fold->sum * (1.0f / count), levels->low, levels->high), 0);
#elif INPUT != BYTE
  const floatv largest = fmin(fmax(fold->largest, levels->low), levels->high);
  return words_of(isnan(fold->magnitudes) ? fold->magnitudes : largest, 0);
#elif AVERAGES
  union {
    uint4 words;
    struct AverageLine line;
  } own = {lines[count]};
  // Padding that counts holds the zero point.
  const uint padding = (count - cells) * levels->zero;
  uintv sums = as_uintv(lanes_of_sums(fold));
  if (CLAMPS) sums = CLAMP(uintv, sums + padding, own.line.low, own.line.high);
  if (!CLAMPS) own.line.offset += padding * own.line.slope;
  return packed_bytes(sums * own.line.slope + own.line.offset, true);
#else
  return clamped_words(fold, levels);
#endif
}

// How many of the taps from `start` on lie between two cells.
INLINE int taps_within(int start, int taps, int first, int last) {
  return max(min(start + taps - 1, last) - max(start, first) + 1, 0);
}

// For an average of bytes, `lines` has an AverageLine for each divisor.
kernel void pool_strips(global const input_t* restrict input, global input_t* restrict output,
                        struct Places places, struct Windows windows, struct Levels levels,
                        global const uint4* restrict lines) {
  Place place;
  if (!find_place(&places, &place)) return;
  const int top = place.y * STRIDE_Y - windows.y.pad;
  const int left = place.x * windows.x.stride - windows.x.pad;

  Fold across[(ROWS - 1) * STRIDE_Y + TAPS_Y];
  UNROLL for (int j = 0; j < (ROWS - 1) * STRIDE_Y + TAPS_Y; ++j) {
    UNROLL for (int i = 0; i < TAPS_X; ++i) {
      const int y = clamp(top + j, 0, windows.y.input - 1);
      const int x = clamp(left + i, 0, windows.x.input - 1);
      Fold cell;
      start_fold(i == 0 ? across + j : &cell, load_cell(input, &places, &place, 0, y, x),
                 (y == top + j) & (x == left + i), levels.flip);
      if (i > 0) join(across + j, &cell);
    }
  }
  const int cells_across = taps_within(left, TAPS_X, 0, windows.x.input - 1);
  const int count_across =
      taps_within(left, TAPS_X, windows.x.first_counted, windows.x.last_counted);
  UNROLL for (int row = 0; row < ROWS; ++row) {
    // No later window holds this one's first row.
    Fold* window = across + row * STRIDE_Y;
    UNROLL for (int j = 1; j < TAPS_Y; ++j) join(window, window + j);
    const int start = top + row * STRIDE_Y;
    const uint4 result = result_of(
        window, cells_across * taps_within(start, TAPS_Y, 0, windows.y.input - 1),
        count_across * taps_within(start, TAPS_Y, windows.y.first_counted, windows.y.last_counted),
        &levels, lines);
    if (place.y + row < (int)places.rows) store_cell(output, &places, &place, row, result);
  }
}

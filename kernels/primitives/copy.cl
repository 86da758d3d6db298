// Strided copies and pads. A work-item writes one aligned vector of 16 bytes, or the part of it
// that is in its row, however the input lies. The host defines INPUT by the elements' size alone.

#include "primitives/axes.cl"

// From any element. It may touch the rest of the last element's word.
INLINE uint4 load_run(global const input_t* input, index_t from) {
  if (from % LANES == 0) return load_words(input + from);
  global const uint* words = (global const uint*)input + from / WORD_LANES;
  const uint4 low = (uint4)(words[0], words[1], words[2], words[3]);
  const uint shift = from % WORD_LANES * ELEMENT_BITS;
  return shift == 0 ? low : low >> shift | (uint4)(low.s123, words[4]) << (32 - shift);
}

// Element `place` of the row that starts at `from`.
INLINE uint load_element(global const input_t* input, index_t from, index_t place,
                         const struct CopyRows* rows, bool is_inside) {
  const index_t element = take_digit(&place, rows->elements.size);
  from +=
      source_cell(place, rows->cells, rows->border, &is_inside) * (index_t)rows->cells.from_step;
  from += source_cell(element, rows->elements, rows->border, &is_inside) *
          (index_t)rows->elements.from_step;
  return (is_inside ? (uint)input[from] : rows->fill) & UINT_MAX >> (32 - ELEMENT_BITS);
}

// Whether the vector at `place` is a run of the input too. If so, `from` moves to it.
INLINE bool find_run(index_t place, const struct CopyRows* rows, index_t* from, bool* is_inside) {
  const struct CopyAxis cells = rows->cells;
  const struct CopyAxis elements = rows->elements;
  index_t cell = place;
  const index_t first = take_digit(&cell, elements.size) - (index_t)elements.before;
  const index_t size = elements.size.value;
  const bool stays_in_cell = first >= 0 && first + LANES <= (index_t)elements.extent &&
                             first + (index_t)elements.before + LANES <= size;
  const bool cells_touch =
      elements.before == 0 && elements.extent == size && cells.from_step == size &&
      cell >= (index_t)cells.before &&
      quotient(place + LANES - 1, elements.size) < (index_t)(cells.before + cells.extent);
  if (elements.from_step != 1 || !(stays_in_cell || cells_touch)) return false;
  bool is_own = *is_inside;
  const index_t start =
      *from + source_cell(cell, cells, rows->border, &is_own) * (index_t)cells.from_step + first;
  if (((start + LANES - 1) | (WORD_LANES - 1)) >= (index_t)rows->input_reach) return false;
  *from = start;
  *is_inside = is_own;
  return true;
}

// `table` gives the output's byte for each of the input's, where the rows look them up.
kernel void copy_rows(global const input_t* restrict input, global const uchar* restrict table,
                      global input_t* restrict output, struct CopyRows rows) {
  index_t row = get_global_id(0);
  if (row >= (index_t)rows.items) return;
  const index_t vector = take_digit(&row, rows.vectors);
  index_t from, to;
  bool is_inside = find_start(row, &rows.outer, rows.border, &from, &to);
  const index_t first = vector * LANES - (to & rows.lane_mask);
  const bool is_whole = first >= 0 && first + LANES <= (index_t)rows.length;
  const bool looks_up = INPUT == BYTE && rows.looks_up;

  Words words = {(uint4)0};
  if (is_whole && find_run(first, &rows, &from, &is_inside)) {
    words.all = is_inside ? load_run(input, from) : (uint4)rows.fill;
  } else if (is_whole && !REPEATS) {
    UNROLL for (int i = 0; i < LANES; ++i) {
      put_lane(&words, i, load_element(input, from, first + i, &rows, is_inside));
    }
  } else {
    const index_t end = min(first + LANES, (index_t)rows.length);
    for (index_t place = max(first, (index_t)0); place < end; ++place) {
      const uint bits = load_element(input, from, place, &rows, is_inside);
      output[to + place] = looks_up ? table[bits] : bits;
    }
    return;
  }
  if (looks_up) {
    const uint4 bytes = words.all;
    words.all = 0;
    UNROLL for (int i = 0; i < LANES; ++i) put_lane(&words, i, table[lane_bits(bytes, i)]);
  }
  store_words(output + to + first, words.all);
}

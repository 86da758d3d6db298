// Crops and constant pads into a dense output whose rows are no whole vectors. A work-item writes
// one aligned vector, which is the end of one row and the start of the next. The host defines
// OUTER_RANK.

#include "primitives/axes.cl"

// The 16 bytes from any element on. Where they lie outside the input's words, they mean nothing.
INLINE uint4 load_near(global const input_t* input, index_t from, index_t reach) {
  const index_t byte = from * (int)sizeof(input_t);
  uint words[5];
  UNROLL for (int i = 0; i < 5; ++i) {
    const unsigned INDEX word = (byte >> 2) + i;
    words[i] = ((global const uint*)input)[min(word, (unsigned INDEX)(reach / WORD_LANES - 1))];
  }
  Words run;
  UNROLL for (int i = 0; i < 4; ++i) run.word[i] =
      upsample(words[i + 1], words[i]) >> 8 * (byte & 3);
  return run.all;
}

// Ones in the lanes from `low` to before `high`. A byte's place carries into its top bit at each.
INLINE uint4 lanes_between(index_t low, index_t high) {
  const uint4 places = (uint4)(0x83828180, 0x87868584, 0x8B8A8988, 0x8F8E8D8C);
  const uint lane = sizeof(input_t) * EACH_BYTE;
  const uint4 from_low = places - (uint)max(low, (index_t)0) * lane;
  const uint4 from_high = places - (uint)min(high, (index_t)LANES) * lane;
  return ((from_low & ~from_high) >> 7 & EACH_BYTE) * 255;
}

kernel void copy_ragged(global const input_t* restrict input, global input_t* restrict output,
                        struct CopyRows rows) {
  if (get_global_id(0) >= rows.items) return;
  const index_t first = (index_t)get_global_id(0) * LANES;
  const index_t count = min((index_t)rows.length - first, (index_t)LANES);
  const index_t size = rows.elements.size.value;
  index_t row = first;
  index_t place = take_digit(&row, rows.elements.size);
  Words words = {(uint4)rows.fill};
  UNROLL for (int k = 0; k < 2; ++k, ++row, place -= size) {
    // The input's element under lane 0, and the lanes that are both in this row and in the input's.
    const index_t element = place - (index_t)rows.elements.before;
    const index_t low = max(-place, -element);
    const index_t high = min(size - place, (index_t)rows.elements.extent - element);
    index_t from, to;
    if (low < count && high > 0 && find_start(row, &rows.outer, rows.border, &from, &to)) {
      words.all = bitselect(words.all, load_near(input, from + element, rows.input_reach),
                            lanes_between(low, high));
    }
  }
  output += (index_t)rows.outer.to + first;
  if (count == LANES) {
    store_words(output, words.all);
  } else {
    UNROLL for (int i = 0; i < LANES - 1; ++i) {
      if (i < count) output[i] = lane_bits(words.all, i);
    }
  }
}

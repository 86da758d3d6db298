// A softmax of rows that fit in registers, so that each power is found once. A row belongs to TEAM
// of a work-group's ITEMS, and each of those takes BATCH vectors.

#define ALONG 1

#include "primitives/shares.cl"

#define RADIX 8

// Gives every work-item the total of its team's lanes. The rounds take turns in the two halves of
// `shared`.
INLINE totalv row_total(enum Fold fold, totalv own, local total_t* shared, int* turn) {
  const int id = get_local_id(0);
  const LANES_OF(totalv, total_t) lanes = {own};
  totalv total = lanes.lane[0];
  UNROLL for (int i = 1; i < LANES; ++i) total = join(fold, total, (totalv)lanes.lane[i]);
  UNROLL for (int width = TEAM; width > 1; width /= RADIX) {
    local total_t* totals = shared + (*turn ^= 1) * ITEMS;
    const LANES_OF(totalv, total_t) alike = {total};
    totals[id] = alike.lane[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    const int count = width < RADIX ? width : RADIX;
    totals += (id & -TEAM) + (id * count & (width - 1));
    total = totals[0];
    UNROLL for (int i = 1; i < count; ++i) total = join(fold, total, (totalv)totals[i]);
  }
  return total;
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void softmax_rows(
    global const input_t* restrict input, global const int* restrict powers,
    global input_t* restrict output, struct Slots slots, struct Levels levels,
    struct SoftmaxTerms softmax) {
  local total_t shared[2 * ITEMS] __attribute__((aligned(16)));
  const int rank = get_local_id(0) % TEAM;
  const index_t row = get_global_id(0) / TEAM;
  const index_t start = min(row, (index_t)slots.count - 1) * (index_t)slots.outer_step;
  // Only the last of a work-item's vectors can lie past the row's end. It then repeats the row's.
  const int last = min(rank + (BATCH - 1) * TEAM, (int)slots.steps - 1);
  const bool owns_last = last == rank + (BATCH - 1) * TEAM;
#define STEP(k) ((k) < BATCH - 1 ? rank + (k)*TEAM : last)

  uint4 words[BATCH];
  input += (index_t)slots.from + start;
  UNROLL for (int k = 0; k < BATCH; ++k) words[k] = load_words(input + STEP(k) * LANES);
  DECLARE_TABLE(table, powers);
  if (INPUT == BYTE && TEAM == 1) barrier(CLK_LOCAL_MEM_FENCE);

  sumv held[BATCH];
  sumv largest = LOWEST_VALUE;
  UNROLL for (int k = 0; k < BATCH; ++k) {
    held[k] = values_of(words[k], levels.flip);
    largest = max_total(largest, held[k]);
  }
  int turn = 0;
  const LANES_OF(sumv, sum_t) pivot = {
      convert_sumv(row_total(FOLD_LARGEST_NUMBER, convert_totalv(largest), shared, &turn))};
#if INPUT == BYTE
  // One pivot serves all lanes, so the table can move instead.
  const Terms terms = {255, 0, table + (255 - pivot.lane[0])};
#else
  const Terms terms = {pivot.all, softmax.exponent_scale};
#endif
  totalv sum = 0;
  UNROLL for (int k = 0; k < BATCH; ++k) {
    held[k] = power_of(held[k], &terms);
    if (k < BATCH - 1 || owns_last) sum += summed_power(held[k]);
  }
  Share share;
  find_shares(&share, row_total(FOLD_SUM, sum, shared, &turn), softmax.gain);

  if (row >= (index_t)slots.count) return;
  output += (index_t)slots.to + start;
  UNROLL for (int k = 0; k < BATCH; ++k) {
    const uint4 result = shared_out(held[k], &share, softmax.gain, &levels);
    if (k < BATCH - 1 || owns_last) store_words(output + STEP(k) * LANES, result);
  }
}

// A softmax of long rows of floats that reads them once. A work-group holds a part of a row, posts
// its mass, and waits for the other parts'. Each work-item holds BATCH vectors in registers, and
// KEPT more in local memory.
//
// Nothing says that a row's work-groups run at the same time. So one that has waited too long finds
// the missing masses itself, with the same bits as their owners would.

#include "primitives/digits.cl"
#include "primitives/masses.cl"

#define HELD (KEPT + BATCH)
#define MOST_LOOKS 256

// A row has a count of the work-groups that have all its masses, and two words for each part,
// neither of which is 0 once it is posted. Between launches all are zeros, so a stale read only
// looks like a late post.
typedef volatile global struct MassBoard Board;

INLINE void post_mass(Board* board, int part, const Mass* mass) {
  atomic_xchg(board->largest + part, ~as_uint(mass->largest));
  atomic_xchg(board->sums + part, as_uint(mass->sum) | 1U << 31);
}

INLINE bool await_mass(Board* board, int part, int looks, Mass* mass) {
  uint largest, sum;
  for (;;) {
    largest = board->largest[part];
    sum = board->sums[part];
    if ((largest != 0 && sum != 0) || --looks == 0) break;
#if NVIDIA_SM >= 70  // or the posts would queue behind the looks
    __asm__ volatile("nanosleep.u32 600;");
#endif
  }
  mass->largest = as_float(~largest);
  mass->sum = fabs(as_float(sum));
  return largest != 0 && sum != 0;
}

// Past the row's end, members are masked.
INLINE uint4 load_held(global const uint4* first, int k, int steps) {
  return k * ITEMS < steps ? first[k * ITEMS] : words_of((floatv)-INFINITY, 0);
}

// `steps` are those from the work-item's first to the row's end. Its k-th vector passes through
// register k % BATCH, where the last ones stay.
INLINE void hold_part(global const uint4* first, int steps, uint4* words, local uint4* kept,
                      Mass* mass, float scale) {
  UNROLL for (int k = 0; k < BATCH; ++k) words[k] = load_held(first, k, steps);
  UNROLL for (int k = 0; k < HELD; ++k) {
    if (k % MASS_VECTORS == 0) add_vectors(mass, words + k % BATCH, scale);
    if (k >= KEPT) continue;
    kept[k * ITEMS] = words[k % BATCH];
    words[k % BATCH] = load_held(first, k + BATCH, steps);
  }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void softmax_held(
    global const input_t* restrict input, global input_t* restrict output, Board* boards,
    struct Slots slots, struct Divisor parts, struct SoftmaxTerms softmax) {
  local uint4 kept[KEPT * ITEMS + 1];
  local float2 shared[ITEMS + 1];
  local int nearest_missing, is_last;
  const int id = get_local_id(0);
  const int count = parts.value;
  const float scale = softmax.exponent_scale;
  index_t row = WORK_GROUP;
  const int own = take_digit(&row, parts);
  Board* board = boards + row;
  input += (index_t)slots.from + row * (index_t)slots.outer_step;
  output += (index_t)slots.to + row * (index_t)slots.outer_step;

  uint4 words[BATCH];
  Mass mass;
  int step;
  for (int part = own, looks = MOST_LOOKS;; looks = 1) {
    step = part * HELD * ITEMS + id;
    mass = NO_MASS;
    hold_part((global const uint4*)input + step, (int)slots.steps - step, words, kept + id, &mass,
              scale);
    join_masses(&mass, scale, shared);
    if (id == 0) nearest_missing = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == part) post_mass(board, part, &mass);
    mass = NO_MASS;
    if (id < count && !await_mass(board, id, looks, &mass))
      atomic_min(&nearest_missing, id < own ? id - own + count : id - own);
    join_masses(&mass, scale, shared);
    // With none missing, this is the work-group's own.
    const int next = own + nearest_missing - (own + nearest_missing < count ? 0 : count);
    if (next == part) break;
    part = next;
  }

  uint earlier = 0;
  if (id == 0) earlier = atomic_inc(&board->readers);
  const float ratio = 1.0f / mass.sum;
  UNROLL for (int k = HELD - 1; k >= 0; --k) {
    const uint4 held = k < KEPT ? kept[k * ITEMS + id] : words[k % BATCH];
    if (k * ITEMS < (int)slots.steps - step)
      store_words(output + step * LANES + k * ITEMS * LANES,
                  shares_of(held, mass.largest, ratio, scale));
  }
  if (id == 0) is_last = earlier == count - 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!is_last || id >= count) return;
  atomic_xchg(board->largest + id, 0);
  atomic_xchg(board->sums + id, 0);
  if (id == 0) atomic_xchg(&board->readers, 0);
}

// Folds a slot with a team of work-items. The host defines:
//   ALONG, where a vector's lanes are members of one group, rather than of one group each;
//   ONE_RUN, where no group has more than one `major`;
//   BATCH, the loads that a work-item has under way at once;
//   ITEMS, the size of a work-group, unless every team is one work-item.

#pragma once

#include "primitives/folds.cl"

#if ALONG
typedef total_t shared_t;
#define ROUND_BITS 3
#else
typedef totalv shared_t;
#define ROUND_BITS 2
#endif

#ifdef ITEMS
#define TEAM_KERNEL kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
#define SHARED_TOTALS ITEMS
#else
#define TEAM_KERNEL kernel
#define SHARED_TOTALS 1
#endif

// A work-item's place in its team. A spare one has no steps.
typedef struct {
  index_t slot, part;
  index_t first, end;  // of its steps
  int rank, size;
  bool is_spare, leads;
  index_t from;  // the slot's first vector, in the tensor
  index_t to;    // its result
} Member;

INLINE void join_team(Member* member, const struct Slots* slots, const struct Teams* teams,
                      index_t work_group) {
  const int id = get_local_id(0);
  const int rank = id >> teams->across_bits & ((1 << teams->down_bits) - 1);
  const int team = id >> (teams->across_bits + teams->down_bits) << teams->across_bits |
                   (id & ((1 << teams->across_bits) - 1));
  member->part = work_group;
  member->slot =
      take_digit(&member->part, teams->work_groups) * ((int)get_local_size(0) >> teams->down_bits) +
      team;
  const bool is_spare = member->slot >= (index_t)slots->count;
  const index_t start = member->part * (index_t)teams->part_steps;
  member->first = start + rank;
  member->end = is_spare ? 0 : min(start + (index_t)teams->part_steps, (index_t)slots->steps);
  member->rank = rank;
  member->size = 1 << teams->down_bits;
  member->is_spare = is_spare;
  member->leads = rank == 0 && !is_spare;

  index_t rest = is_spare ? 0 : member->slot;
  const index_t lane = take_digit(&rest, slots->columns) * LANES;
  member->to = (index_t)slots->to + rest * (index_t)slots->to_pitch + lane;
  const index_t middle = take_digit(&rest, slots->middle);
  member->from = rest * (index_t)slots->outer_step + middle * (index_t)slots->middle_step + lane;
}

// From the tensor's start.
INLINE index_t place_of_step(const Member* member, const struct Slots* slots, index_t step) {
  if (ONE_RUN) return member->from + step * (index_t)slots->minor_step;
  const index_t minor = take_digit(&step, slots->minor);
  return member->from + step * (index_t)slots->major_step + minor * (index_t)slots->minor_step;
}

typedef struct {
  index_t first;  // of its steps
  uint4 words[BATCH];
} Batch;

// Steps past the end repeat the batch's first, so that no load needs a branch of its own.
INLINE bool is_own_step(const Batch* batch, int k, const Member* member) {
  return k == 0 || batch->first + k * member->size < member->end;
}

INLINE index_t place_in_batch(const Batch* batch, int k, const Member* member,
                              const struct Slots* slots) {
  return place_of_step(member, slots,
                       batch->first + (is_own_step(batch, k, member) ? k * member->size : 0));
}

INLINE void load_batch(Batch* batch, global const input_t* input, index_t first,
                       const Member* member, const struct Slots* slots) {
  batch->first = first;
  if (first >= member->end) return;
  UNROLL for (int k = 0; k < BATCH; ++k) {
    batch->words[k] =
        load_words(input + (index_t)slots->from + place_in_batch(batch, k, member, slots));
  }
}

// Loads run a batch ahead. Otherwise NVIDIA's assembler saves registers by waiting for each in
// turn.
#define FOR_BATCHES(batch, start)                                                   \
  for (Batch batch = *(start), next = batch;                                        \
       load_batch(&next, input, batch.first + BATCH * member->size, member, slots), \
             batch.first < member->end;                                             \
       batch = next)

INLINE shared_t shared_form(totalv total) {
  const LANES_OF(totalv, total_t) lanes = {total};
#if ALONG
  return lanes.lane[0];
#else
  return lanes.all;
#endif
}

// The first work-item of this one's team.
INLINE int leader_of(const struct Teams* teams) {
  return get_local_id(0) & ~(((1 << teams->down_bits) - 1) << teams->across_bits);
}

// Gives every work-item its team's total. A second use needs another `shared`.
INLINE totalv join_across_team(enum Fold fold, totalv own, const struct Teams* teams,
                               local shared_t* shared) {
#ifdef ITEMS
  const int id = get_local_id(0);
  const int leader = leader_of(teams);
  shared[id] = shared_form(own);
  barrier(CLK_LOCAL_MEM_FENCE);
  // Up to 2^ROUND_BITS totals become one in each round.
  for (int bits = teams->down_bits; bits > 0; bits -= ROUND_BITS) {
    const int apart = 1 << (teams->across_bits + max(bits - ROUND_BITS, 0));
    if (id - leader < apart) {
      UNROLL for (int i = 1; i < 1 << ROUND_BITS; ++i) {
        const totalv other = shared[id + (i & ((1 << bits) - 1)) * apart];
        own = i < 1 << bits ? join(fold, own, other) : own;
      }
      shared[id] = shared_form(own);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return (totalv)shared[leader];
#else
  return own;
#endif
}

// Bytes are summed two to a word. Where all lanes are one group's, the first takes the whole sum.
INLINE totalv sum_of_levels(const Batch* batch, int flip, const Member* member) {
  ShortSums sums = {0};
  UNROLL for (int k = 0; k < BATCH; ++k) {
    add_levels(&sums, batch->words[k] ^ flip * EACH_BYTE, is_own_step(batch, k, member));
  }
  LANES_OF(intv, int) lanes = {lanes_of_sums(&sums)};
  UNROLL for (int i = 1; ALONG && i < LANES; ++i) {
    lanes.lane[0] += lanes.lane[i];
    lanes.lane[i] = 0;
  }
  return convert_totalv(lanes.all);
}

// The total of the team's steps, in each lane for that lane's group. `start` is the first batch.
INLINE totalv fold_steps(enum Fold fold, global const input_t* input, const Batch* start, int flip,
                         const Terms* terms, const Member* member, const struct Slots* slots,
                         const struct Teams* teams, local shared_t* shared) {
  totalv total = empty_total(fold);
  floatv banked = 0;
  uint batches = 0;
  FOR_BATCHES(batch, start) {
    if (INPUT == BYTE && fold == FOLD_SUM) {
      total += sum_of_levels(&batch, flip, member);
      continue;
    }
    UNROLL for (int k = 0; k < BATCH; ++k) {
      const bool counts = is_own_step(&batch, k, member) || ignores_repeats(fold);
      // Words are fewer to clear than lanes.
      const uint4 words = fold == FOLD_SUM && !counts ? 0 : batch.words[k];
      const totalv term = term_of(fold, values_of(words, flip), terms);
      total = join(fold, total, fold == FOLD_SUM || counts ? term : empty_total(fold));
    }
#if INPUT != BYTE
    if (adds(fold) && ++batches % (BANKED_TERMS / BATCH) == 0) total = bank(&banked, total);
#endif
  }
  if (INPUT != BYTE && adds(fold)) total += convert_totalv(banked);
  if (ALONG) {
    const LANES_OF(totalv, total_t) lanes = {total};
    total = lanes.lane[0];
    UNROLL for (int i = 1; i < LANES; ++i) total = join(fold, total, (totalv)lanes.lane[i]);
  }
  return join_across_team(fold, total, teams, shared);
}

// Reductions that give one output for each group. The host defines FOLD, and FINISH as the name of
// one of the functions below.

#include "primitives/teams.cl"

// What finishing a total may need.
typedef struct {
  index_t members;
  const struct Levels* levels;
  global const threshold_t* thresholds;
} Finishing;

INLINE sumv finish_mean(totalv total, const Finishing* with) {
#if INPUT == BYTE
  const totalv sums = total - (total_t)with->members * with->levels->zero;
#if LONG_SUMS
  return average_levels(sums, with->members, with->levels, with->thresholds);
#else
  return average_levels(convert_floatv(sums), with->members, with->levels, with->thresholds);
#endif
#else
  return bounded(total / (float)with->members, with->levels->low, with->levels->high);
#endif
}

INLINE sumv finish_total(totalv total, const Finishing* with) {
  return convert_sumv(bounded(convert_floatv(total), with->levels->low, with->levels->high));
}

INLINE void store_result(global input_t* output, totalv total, const Finishing* with) {
  const Words words = {words_of(FINISH(total, with), with->levels->flip)};
  if (ALONG) {
    const LANES_OF(inputv, input_t) stored = {words.stored};
    *output = stored.lane[0];
  } else {
    store_words(output, words.all);
  }
}

enum { TOTAL_WORDS = sizeof(shared_t) / 4 };

typedef union {
  shared_t total;
  uint word[TOTAL_WORDS];
} TotalWords;

// Work-groups see each other's writes only through atomics. `board` has a count of finished parts
// for each slot, and then their totals: [part][word][slot]. Between launches it holds zeros.
INLINE volatile global uint* board_word(volatile global uint* board, index_t part, int word,
                                        const Member* member, const struct Slots* slots) {
  return board + (1 + part * TOTAL_WORDS + word) * (index_t)slots->count + member->slot;
}

// Returns whether this was the slot's last part.
INLINE bool post_part(volatile global uint* board, totalv total, const Member* member,
                      const struct Slots* slots, int parts) {
  const TotalWords own = {shared_form(total)};
  uint zero = 0;
  UNROLL for (int i = 0; i < TOTAL_WORDS; ++i) {
    zero |= atomic_xchg(board_word(board, member->part, i, member, slots), own.word[i]);
  }
  // NVIDIA's fence holds only within a work-group, so the count also waits for those answers.
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (atomic_add(board + member->slot, 1 + zero) + 1 < parts) return false;
  atomic_xchg(board + member->slot, 0);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  return true;
}

// This work-item's share of the parts, in an order that does not depend on which came last.
INLINE totalv take_parts(volatile global uint* board, const Member* member,
                         const struct Slots* slots, int parts) {
  totalv total = empty_total(FOLD);
  for (index_t part = member->rank; part < parts; part += member->size) {
    TotalWords taken;
    UNROLL for (int i = 0; i < TOTAL_WORDS; ++i) {
      taken.word[i] = atomic_xchg(board_word(board, part, i, member, slots), 0);
    }
    total = join(FOLD, total, (totalv)taken.total);
  }
  return total;
}

// Where the host defines IN_PARTS, the team that finishes a slot's last part joins them all.
TEAM_KERNEL void reduce(global const input_t* restrict input, volatile global uint* board,
                        global const threshold_t* restrict thresholds,
                        global input_t* restrict output, struct Slots slots, struct Teams teams,
                        struct Levels levels) {
  local shared_t shared[SHARED_TOTALS];
  Member member;
  join_team(&member, &slots, &teams, WORK_GROUP);
  Batch start = {0};
  load_batch(&start, input, member.first, &member, &slots);
  const Terms terms = {0};
  totalv total =
      fold_steps(FOLD, input, &start, levels.flip, &terms, &member, &slots, &teams, shared);
#if IN_PARTS
  bool is_last = member.leads && post_part(board, total, &member, &slots, teams.parts);
#ifdef ITEMS
  local uchar lasts[ITEMS];
  lasts[get_local_id(0)] = is_last;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  is_last = lasts[leader_of(&teams)];
#endif
  if (is_last) total = take_parts(board, &member, &slots, teams.parts);
  total = join_across_team(FOLD, total, &teams, shared);
  if (!is_last) return;
#endif
  const Finishing with = {slots.members, &levels, thresholds};
  if (member.leads) store_result(output + member.to, total, &with);
}

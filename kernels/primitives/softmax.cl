// A softmax along any axis. A team crosses its slot three times: for the largest member, for the
// sum of the powers, and to write them. Its first batch stays in registers.

#include "primitives/shares.cl"
#include "primitives/teams.cl"

// For bytes, `powers` has one for each distance below the largest, from 255 down.
#define SOFTMAX_BUFFERS                                                    \
  global const input_t *restrict input, global const int *restrict powers, \
      global input_t *restrict output
#define SOFTMAX_VALUES \
  struct Slots slots, struct Teams teams, struct Levels levels, struct SoftmaxTerms softmax

#define BEGIN(work_group)                                   \
  local shared_t shared[2][SHARED_TOTALS];                  \
  Member member;                                            \
  join_team(&member, &slots, &teams, work_group);           \
  Batch start = {0};                                        \
  load_batch(&start, input, member.first, &member, &slots); \
  DECLARE_TABLE(table, powers);                             \
  Terms terms = {0, softmax.exponent_scale, table}

#define FOLD_OWN(fold, turn) \
  fold_steps(fold, input, &start, levels.flip, &terms, &member, &slots, &teams, shared[turn])

INLINE void write_shares(global const input_t* input, const Batch* start, global input_t* output,
                         totalv sum, const Terms* terms, long gain, const struct Levels* levels,
                         const Member* member, const struct Slots* slots) {
  if (member->first >= member->end) return;
  Share shares[SHARES];
  find_shares(shares, sum, gain);
  FOR_BATCHES(batch, start) {
    UNROLL for (int k = 0; k < BATCH; ++k) {
      const sumv powers = power_of(values_of(batch.words[k], levels->flip), terms);
      store_words(output + (index_t)slots->to + place_in_batch(&batch, k, member, slots),
                  shared_out(powers, shares, gain, levels));
    }
  }
}

#if !IN_PARTS

TEAM_KERNEL void softmax(SOFTMAX_BUFFERS, SOFTMAX_VALUES) {
  BEGIN(WORK_GROUP);
  terms.pivot = convert_sumv(FOLD_OWN(FOLD_LARGEST_NUMBER, 0));
  const totalv sum = FOLD_OWN(FOLD_POWERS, 1);
  write_shares(input, &start, output, sum, &terms, softmax.gain, &levels, &member, &slots);
}

#else

// Long slots are cut into parts, and each crossing that needs the other parts' results is a launch.
// Launches take turns in direction, to start with what the cache still holds.
#define PARTS_PARAMETERS \
  SOFTMAX_BUFFERS, global shared_t *largest, global shared_t *sums, SOFTMAX_VALUES
#define BACKWARDS ((index_t)teams.work_groups.value * teams.parts - 1 - WORK_GROUP)
#define OF_PART(results, part) results[(part) * (index_t)slots.count + member.slot]
#define FOR_PARTS(part) \
  for (index_t part = member.rank; !member.is_spare && part < teams.parts; part += member.size)

#define FIND_PIVOT()                                                        \
  totalv pivot = LOWEST_VALUE;                                              \
  FOR_PARTS(part) pivot = max_total(pivot, (totalv)OF_PART(largest, part)); \
  terms.pivot = convert_sumv(join_across_team(FOLD_LARGEST_NUMBER, pivot, &teams, shared[0]))

#if INPUT == BYTE
TEAM_KERNEL void softmax_largest(PARTS_PARAMETERS) {
  BEGIN(BACKWARDS);
  const totalv own = FOLD_OWN(FOLD_LARGEST_NUMBER, 0);
  if (member.leads) OF_PART(largest, member.part) = shared_form(own);
}
#endif

// A part of floats is summed against its own largest, which is finite even if all its members are
// masked. The 8-bit rules need the slot's.
TEAM_KERNEL void softmax_sums(PARTS_PARAMETERS) {
  BEGIN(WORK_GROUP);
#if INPUT == BYTE
  FIND_PIVOT();
#else
  terms.pivot = fmax(FOLD_OWN(FOLD_LARGEST_NUMBER, 0), -FLT_MAX);
  if (member.leads) OF_PART(largest, member.part) = shared_form(terms.pivot);
#endif
  const totalv sum = FOLD_OWN(FOLD_POWERS, 1);
  if (member.leads) OF_PART(sums, member.part) = shared_form(sum);
}

TEAM_KERNEL void softmax_shares(PARTS_PARAMETERS) {
  BEGIN(BACKWARDS);
  FIND_PIVOT();
  totalv sum = 0;
  FOR_PARTS(part) {
#if INPUT == BYTE
    sum += OF_PART(sums, part);
#else
    sum += OF_PART(sums, part) * power_of((floatv)OF_PART(largest, part), &terms);
#endif
  }
  sum = join_across_team(FOLD_SUM, sum, &teams, shared[1]);
  write_shares(input, &start, output, sum, &terms, softmax.gain, &levels, &member, &slots);
}

#endif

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

// With several parts it leaves their totals in `partial`: [part][slot].
TEAM_KERNEL void reduce(global const input_t* restrict input, global shared_t* restrict partial,
                        global const threshold_t* restrict thresholds,
                        global input_t* restrict output, struct Slots slots, struct Teams teams,
                        struct Levels levels) {
  local shared_t shared[SHARED_TOTALS];
  Member member;
  join_team(&member, &slots, &teams, slots.steps);
  Batch start = {0};
  load_batch(&start, input, member.first, &member, &slots);
  const Terms terms = {0};
  const totalv total =
      fold_steps(FOLD, input, &start, levels.flip, &terms, &member, &slots, &teams, shared);
  if (!member.leads) return;
  const Finishing with = {slots.members, &levels, thresholds};
  if (teams.parts == 1) {
    store_result(output + member.to, total, &with);
  } else {
    partial[member.part * (index_t)slots.count + member.slot] = shared_form(total);
  }
}

// Here a step takes one of those parts.
TEAM_KERNEL void join_parts(global const shared_t* restrict partial,
                            global const threshold_t* restrict thresholds,
                            global input_t* restrict output, struct Slots slots, struct Teams teams,
                            struct Levels levels) {
  local shared_t shared[SHARED_TOTALS];
  Member member;
  join_team(&member, &slots, &teams, teams.part_steps);
  totalv total = empty_total(FOLD);
  for (index_t part = member.first; part < member.end; part += member.size) {
    total = join(FOLD, total, (totalv)partial[part * (index_t)slots.count + member.slot]);
  }
  total = join_across_team(FOLD, total, &teams, shared);
  const Finishing with = {slots.members, &levels, thresholds};
  if (member.leads) store_result(output + member.to, total, &with);
}

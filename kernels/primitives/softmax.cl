// A team crosses its slot three times: for the largest member, for the sum of the powers, and to
// write them. Its first batch stays in registers. lib/numerics/softmax_rule.cpp has the 8-bit
// rules, and the host defines FIXED_POINT for TensorFlow Lite's.

#include "primitives/teams.cl"

#if INPUT == BYTE

INLINE long high_product(long a, long b) { return (a * b + (1L << 30)) >> 31; }

INLINE long reciprocal_of(long x) {
  long guess = 1515870810 + high_product(x, -1010580540);
  for (int i = 0; i < 3; ++i) guess += 4 * high_product(guess, (1 << 29) - high_product(x, guess));
  return min(2 * guess, (long)INT_MAX);
}

// What turns a group's powers into steps above the output's zero point.
typedef struct {
  // TensorFlow Lite's two roundings, in one: (power * factor + bias) >> 32 >> shift.
  uint factor, shift;
  ulong bias;
  // The other rule is power * gain / sum, less 12 bits. A float gets within a step of it.
  float ratio;
  ulong sum;
} Share;

INLINE void find_share(Share* share, long sum, long gain) {
  const int bits = 64 - clz(sum);
  const bool vanishes = bits + 3 > 31;
  share->factor = vanishes ? 0 : 2 * reciprocal_of(sum << (31 - bits));
  share->shift = vanishes ? 1 : bits + 3;
  share->bias = (1UL << 31) + (1UL << (31 + share->shift));
  share->ratio = (float)gain / (float)sum / 4096;
  share->sum = sum;
}

INLINE int fixed_point_steps(uint power, const Share* share) {
  return (uint)(((ulong)power * share->factor + share->bias) >> 32) >> share->shift;
}

INLINE int quotient_steps(uint power, const Share* share, uint gain) {
  const float near = fmin(power * share->ratio, 256.0f);
  const uint below = near;
  // The first test keeps the product within 64 bits.
  return below + ((near > 0.25f) & ((ulong)power * gain >= (4096 * below + 2048) * share->sum));
}

#endif

INLINE void write_shares(global const input_t* input, const Batch* start, global input_t* output,
                         totalv sum, const Terms* terms, long gain, const struct Levels* levels,
                         const Member* member, const struct Slots* slots) {
  const int flip = levels->flip;
#if INPUT == BYTE
  const int output_zero = levels->output_zero;
  const LANES_OF(totalv, total_t) sums = {sum};
  Share shares[ALONG ? 1 : LANES];
  UNROLL for (int i = 0; i < (ALONG ? 1 : LANES); ++i) find_share(shares + i, sums.lane[i], gain);
#else
  const floatv share = 1.0f / sum;
#endif
  FOR_BATCHES(batch, start) {
    UNROLL for (int k = 0; k < BATCH; ++k) {
      const sumv powers = power_of(values_of(batch.words[k], flip), terms);
#if INPUT == BYTE
      LANES_OF(intv, int) steps = {powers};
      UNROLL for (int i = 0; i < LANES; ++i) {
        const Share* share = shares + (ALONG ? 0 : i);
        steps.lane[i] = FIXED_POINT ? fixed_point_steps(steps.lane[i], share)
                                    : quotient_steps(steps.lane[i], share, gain);
      }
      const intv result = min(steps.all + output_zero, (intv)255);
#else
      const floatv result = powers * share;
#endif
      store_words(output + place_in_batch(&batch, k, member, slots), words_of(result, flip));
    }
  }
}

// For bytes, `powers` has 256 to be summed, and then 256 to be shared out.
TEAM_KERNEL void softmax(global const input_t* restrict input, global const int* restrict powers,
                         global input_t* restrict output, struct Slots slots, struct Teams teams,
                         struct Levels levels, struct SoftmaxTerms softmax) {
  local shared_t shared[2][SHARED_TOTALS];
  Member member;
  join_team(&member, &slots, &teams, slots.steps);
  Batch start = {0};
  load_batch(&start, input, member.first, &member, &slots);
#ifdef ITEMS
  // The first fold's barrier publishes it.
  local int table[INPUT == BYTE ? 512 : 1];
  for (int i = get_local_id(0); INPUT == BYTE && i < 512; i += ITEMS) table[i] = powers[i];
#else
  TABLE table = powers;
#endif
  Terms terms = {0, softmax.exponent_scale, table};
  terms.pivot = convert_sumv(fold_steps(FOLD_LARGEST_NUMBER, input, &start, levels.flip, &terms,
                                        &member, &slots, &teams, shared[0]));
  const totalv sum = fold_steps(FOLD_POWERS, input, &start, levels.flip, &terms, &member, &slots,
                                &teams, shared[1]);
  if (member.first >= member.end) return;
  if (INPUT == BYTE) terms.powers += 256;
  write_shares(input, &start, output + (index_t)slots.to, sum, &terms, softmax.gain, &levels,
               &member, &slots);
}

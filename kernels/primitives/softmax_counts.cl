// A softmax of long rows of bytes, which are cut into parts. How often each byte occurs in a row
// gives its largest and its sum at once. Shares add up to 1, so few of a long row's are a whole
// step. So the output is filled with zeros, and only a part that has more is read again.
//
// A team is a whole work-group. The host defines COPIES of its counters, which spare work-items
// from waiting for each other.

#include "primitives/shares.cl"
#include "primitives/teams.cl"

// `counts` has 256 for each row, by the stored byte. Between runs it holds zeros.
#define COUNTS_PARAMETERS                                                                 \
  global const input_t *restrict input, global const int *restrict powers,                \
      global input_t *restrict output, global uint *counts, global int *largest_of_parts, \
      global struct ByteShares *shares_of_rows, struct Slots slots, struct Teams teams,   \
      struct Levels levels, struct SoftmaxTerms softmax

#define FOR_BYTES(byte) for (int byte = get_local_id(0); byte < 256; byte += ITEMS)

INLINE uint4 no_shares(const struct Levels* levels) {
  return ((uint)levels->output_zero ^ levels->flip) * EACH_BYTE;
}

INLINE void count_part(global const input_t* input, const Batch* start, local uint* counters,
                       const Member* member, const struct Slots* slots) {
  FOR_BATCHES(batch, start) {
    UNROLL for (int k = 0; k < BATCH; ++k) {
      if (!is_own_step(&batch, k, member)) continue;
      UNROLL for (int i = 0; i < LANES; ++i) {
        atomic_inc(counters + lane_bits(batch.words[k], i) * COPIES);
      }
    }
  }
}

TEAM_KERNEL void softmax_count(COUNTS_PARAMETERS) {
  local uint counters[256 * COPIES];
  local int largest;
  const int id = get_local_id(0);
  Member member;
  join_team(&member, &slots, &teams, WORK_GROUP);
  Batch start = {0};
  load_batch(&start, input, member.first, &member, &slots);
  UNROLL for (int i = 0; i < 256 * COPIES; i += ITEMS) counters[i + id] = 0;
  if (id == 0) largest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  count_part(input, &start, counters + id % COPIES, &member, &slots);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_BYTES(byte) {
    uint count = 0;
    // Neighbours start in different banks.
    UNROLL for (uint i = 0; i < COPIES; ++i) count += counters[byte * COPIES + (byte + i) % COPIES];
    if (count == 0) continue;
    atomic_add(counts + member.slot * 256 + byte, count);
    atomic_max(&largest, byte ^ levels.flip);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id == 0) largest_of_parts[WORK_GROUP] = largest;
}

// A work-group for each row, and then one for each part, which writes its zeros meanwhile.
TEAM_KERNEL void softmax_tabulate(COUNTS_PARAMETERS) {
  local shared_t shared[ITEMS];
  local int largest, least_with_share;
  if (WORK_GROUP >= slots.count) {
    Member member;
    join_team(&member, &slots, &teams, WORK_GROUP - slots.count);
    for (index_t step = member.first; step < member.end; step += ITEMS) {
      store_words(output + (index_t)slots.to + place_of_step(&member, &slots, step),
                  no_shares(&levels));
    }
    return;
  }
  counts += (index_t)WORK_GROUP * 256;
  global struct ByteShares* shares = shares_of_rows + WORK_GROUP;
  DECLARE_TABLE(table, powers);
  if (get_local_id(0) == 0) largest = 0, least_with_share = 256;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_BYTES(byte) {
    if (counts[byte] > 0) atomic_max(&largest, byte ^ levels.flip);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const Terms terms = {largest, 0, table};
#define POWER_OF(byte) power_of((sumv)min(byte ^ levels.flip, largest), &terms)
  totalv sum = 0;
  FOR_BYTES(byte) {
    sum += summed_power(POWER_OF(byte)) * (total_t)counts[byte];
    counts[byte] = 0;
  }
  Share share;
  find_shares(&share, join_across_team(FOLD_SUM, sum, &teams, shared), softmax.gain);
  FOR_BYTES(byte) {
    const uchar stored = shared_out(POWER_OF(byte), &share, softmax.gain, &levels).x;
    shares->by_byte[byte] = stored;
    if (stored != (uchar)no_shares(&levels).x) atomic_min(&least_with_share, byte ^ levels.flip);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) shares->least_with_share = least_with_share;
}

INLINE void look_up_part(global const input_t* input, global input_t* output,
                         local const uchar* table, const Member* member,
                         const struct Slots* slots) {
  Batch start = {0};
  load_batch(&start, input, member->first, member, slots);
  FOR_BATCHES(batch, &start) {
    UNROLL for (int k = 0; k < BATCH; ++k) {
      LANES_OF(uintv, uint) bytes;
      UNROLL for (int i = 0; i < LANES; ++i) bytes.lane[i] = table[lane_bits(batch.words[k], i)];
      store_words(output + place_in_batch(&batch, k, member, slots),
                  packed_bytes(bytes.all, false));
    }
  }
}

TEAM_KERNEL void softmax_look_up(COUNTS_PARAMETERS) {
  local uchar table[256];
  Member member;
  join_team(&member, &slots, &teams, WORK_GROUP);
  global const struct ByteShares* shares = shares_of_rows + member.slot;
  FOR_BYTES(byte) table[byte] = shares->by_byte[byte];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (largest_of_parts[WORK_GROUP] >= shares->least_with_share)
    look_up_part(input, output + (index_t)slots.to, table, &member, &slots);
}

// A softmax of long rows of bytes, which are cut into parts. How often each byte occurs in a row
// gives its largest and its sum at once. Shares add up to 1, so few of a long row's are a whole
// step. So the output is filled with zeros, and only a part that has more is read again. The count
// writes most of them. The last of each batch keeps memory busy while the shares are worked out.
//
// A team is a whole work-group. The host defines COPIES of its counters, which spare work-items
// from waiting for each other.

#include "primitives/shares.cl"
#include "primitives/teams.cl"

#define COUNTS_PARAMETERS                                                                         \
  global const input_t *restrict input, global const int *restrict powers,                        \
      global input_t *restrict output, global struct ByteCounts *counts_of_rows,                  \
      global int *largest_of_parts, struct Slots slots, struct Teams teams, struct Levels levels, \
      struct SoftmaxTerms softmax

#define FOR_BYTES(byte) for (int byte = get_local_id(0); byte < 256; byte += ITEMS)

INLINE uint4 no_shares(const struct Levels* levels) {
  return ((uint)levels->output_zero ^ levels->flip) * EACH_BYTE;
}

INLINE void count_part(global const input_t* input, global input_t* output, uint4 fill,
                       const Batch* start, local uint* counters, const Member* member,
                       const struct Slots* slots) {
  FOR_BATCHES(batch, start) {
    UNROLL for (int k = 0; k < BATCH; ++k) {
      if (!is_own_step(&batch, k, member)) continue;
      if (k < BATCH - 1) store_words(output + place_in_batch(&batch, k, member, slots), fill);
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
  count_part(input, output + (index_t)slots.to, no_shares(&levels), &start, counters + id % COPIES,
             &member, &slots);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_BYTES(byte) {
    uint count = 0;
    // Neighbours start in different banks.
    UNROLL for (uint i = 0; i < COPIES; ++i) count += counters[byte * COPIES + (byte + i) % COPIES];
    if (count == 0) continue;
    atomic_add(counts_of_rows[member.slot].by_byte + byte, count);
    atomic_max(&largest, byte ^ levels.flip);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id == 0) largest_of_parts[WORK_GROUP] = largest;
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

// Each part works out its row's table, which takes less than a launch for that would.
TEAM_KERNEL void softmax_look_up(COUNTS_PARAMETERS) {
  local shared_t shared[ITEMS];
  local uchar by_byte[256];
  local int largest, is_last;
  Member member;
  join_team(&member, &slots, &teams, WORK_GROUP);
  global struct ByteCounts* counts = counts_of_rows + member.slot;
  const int own_largest = largest_of_parts[WORK_GROUP];
  DECLARE_TABLE(table, powers);
  if (get_local_id(0) == 0) largest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_BYTES(byte) {
    if (counts->by_byte[byte] > 0) atomic_max(&largest, byte ^ levels.flip);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  output += (index_t)slots.to;
  for (index_t step = member.first + (BATCH - 1) * ITEMS; step < member.end; step += BATCH * ITEMS)
    store_words(output + place_of_step(&member, &slots, step), no_shares(&levels));
  const Terms terms = {largest, 0, table};
#define POWER_OF(byte) power_of((sumv)min(byte ^ levels.flip, largest), &terms)
  totalv sum = 0;
  FOR_BYTES(byte) sum += summed_power(POWER_OF(byte)) * (total_t)counts->by_byte[byte];
  sum = join_across_team(FOLD_SUM, sum, &teams, shared);
  uint earlier = 0;
  if (get_local_id(0) == 0) earlier = atomic_inc(&counts->readers);
  Share share;
  find_shares(&share, sum, softmax.gain);
  FOR_BYTES(byte) by_byte[byte] = shared_out(POWER_OF(byte), &share, softmax.gain, &levels).x;
  if (get_local_id(0) == 0) is_last = earlier == teams.parts - 1;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (is_last) {
    FOR_BYTES(byte) counts->by_byte[byte] = 0;
    if (get_local_id(0) == 0) counts->readers = 0;
  }
  if (by_byte[own_largest ^ levels.flip] != (uchar)no_shares(&levels).x)
    look_up_part(input, output, by_byte, &member, &slots);
}

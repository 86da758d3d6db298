// Keeps the tensor cores busy: with wgmma if the host defines COLUMNS, and otherwise with mma.sync.
// The operands are random, since zeros draw less power and would run faster than real data.

#include "nvidia/hopper.cl"

#define ITEMS 256

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void multiply_matrices(
    global const uint* operands, global sum_t* results, int rounds) {
  const uint item = get_local_id(0);
  sum_t sums[SUMS] = {0};
#ifdef COLUMNS
  local uint tiles[OPERAND_WORDS] __attribute__((aligned(1024)));
  for (uint i = item; i < OPERAND_WORDS; i += ITEMS) tiles[i] = operands[i];
  publish_local_writes();
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong rows = describe_operand(local_address(tiles), 128, 1024);
  const ulong columns = describe_operand(local_address(tiles) + 64 * 128, 128, 1024);
  for (int round = 0; round < rounds; ++round) {
    begin_products();
    UNROLL for (int k = 0; k < 4; ++k) multiply(sums, rows + 2 * k, columns + 2 * k, 1);
    commit_products();
    WAIT_FOR_PRODUCTS(0);
  }
  settle(sums);
#else
  uint parts[6];
  UNROLL for (int i = 0; i < 6; ++i) parts[i] = operands[i * ITEMS + item];
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] = i;
  for (int round = 0; round < rounds; ++round) {
    UNROLL for (int i = 0; i < SUMS; i += 4) multiply_block(sums + i, parts, parts + 4);
  }
#endif
  UNROLL for (int i = 1; i < SUMS; ++i) sums[0] += sums[i];
  results[get_global_id(0)] = sums[0];
}

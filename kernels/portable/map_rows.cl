// A map with means of its rows, such as a layer norm. TEAM of a work-group's ITEMS share a row of
// whole vectors. Their later passes find it in the cache.

#include "portable/map_vectors.cl"

INLINE float sum_across_team(floatv own, local float* shared) {
  const LANES_OF(floatv, float) lanes = {own};
  float sum = 0;
  UNROLL for (int i = 0; i < LANES; ++i) sum += lanes.lane[i];
#if TEAM > 1
  const int id = get_local_id(0);
  shared[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0;
  UNROLL for (int i = 0; i < TEAM; ++i) sum += shared[id / TEAM * TEAM + i];
#endif
  return sum;
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void map_rows(
    OPERANDS(OPERAND_POINTER) RESULTS(RESULT_POINTER) global const uchar* restrict tables,
    struct Walk walk, struct Epilogue epilogue, int row_length) {
  local float shared[ROW_MEANS][ITEMS];
  const index_t size = walk.size;
  const long number = (long)WORK_GROUP * (ITEMS / TEAM) + get_local_id(0) / TEAM;
  const index_t start = min(number * row_length, (long)size);
  const index_t end = min(start + row_length, size);
  Row row = {0};
  UNROLL for (int pass = 0; pass <= ROW_MEANS; ++pass) {
    row.pass = pass;
    row.sum = 0;
    for (index_t first = start + get_local_id(0) % TEAM * LANES; first < end;
         first += TEAM * LANES) {
      map_vectors(OPERANDS(PASS_OPERAND) RESULTS(PASS_RESULT) tables, walk, epilogue, first, 0, 1,
                  LANES, &row);
    }
    if (pass < ROW_MEANS) row.means[pass] = sum_across_team(row.sum, shared[pass]) / row_length;
  }
}

// A map. A work-item takes REPEATS vectors, a work-group's width apart.

#include "portable/map_vectors.cl"

kernel void map(OPERANDS(OPERAND_POINTER) RESULTS(RESULT_POINTER)
                    global const uchar* restrict tables,
                struct Walk walk, struct Epilogue epilogue) {
  const index_t spacing = get_local_size(0) * LANES;
  const index_t start = (index_t)WORK_GROUP * spacing * REPEATS;
  const index_t size = walk.size;
  index_t first = start + get_local_id(0) * LANES;
  Row row = {0};
  if (start + spacing * REPEATS <= size) {
    map_vectors(OPERANDS(PASS_OPERAND) RESULTS(PASS_RESULT) tables, walk, epilogue, first, spacing,
                REPEATS, LANES, &row);
    return;
  }
  // The last work-group.
  for (; first < size; first += spacing) {
    map_vectors(OPERANDS(PASS_OPERAND) RESULTS(PASS_RESULT) tables, walk, epilogue, first, 0, 1,
                min(size - first, (index_t)LANES), &row);
  }
}

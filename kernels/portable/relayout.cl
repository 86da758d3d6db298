// Moves elements between layouts. The host defines ELEMENT as an integer of the elements' size.

#define SIDE 32

// [matrix][row][column] to [matrix][column][row], a square at a time, so that reads and writes
// both run along memory.
kernel void transpose(global const ELEMENT* restrict input, global ELEMENT* restrict output,
                      long rows, long columns) {
  local ELEMENT square[SIDE][SIDE + 1];
  const uint across = (columns + SIDE - 1) / SIDE;
  const uint down = (rows + SIDE - 1) / SIDE;
  const uint id = get_group_id(0);
  const long matrix = id / across / down * rows * columns;
  const long first_row = (long)(id / across % down) * SIDE;
  const long first_column = (long)(id % across) * SIDE;

  for (uint i = get_local_id(0); i < SIDE * SIDE; i += get_local_size(0)) {
    const uint line = i / SIDE;
    const uint lane = i % SIDE;
    if (first_row + line < rows && first_column + lane < columns) {
      square[line][lane] = input[matrix + (first_row + line) * columns + first_column + lane];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < SIDE * SIDE; i += get_local_size(0)) {
    const uint line = i / SIDE;
    const uint lane = i % SIDE;
    if (first_column + line < columns && first_row + lane < rows) {
      output[matrix + (first_column + line) * rows + first_row + lane] = square[lane][line];
    }
  }
}

// Lengthens runs of `length` elements with zeros, to `run_vectors` vectors of 16 bytes.
kernel void pad_runs(global const ELEMENT* restrict input, global uint4* restrict output, long runs,
                     int length, int run_vectors) {
  const int lanes = 16 / sizeof(ELEMENT);
  const long item = get_global_id(0);
  if (item >= runs * run_vectors) return;
  const long run = item / run_vectors;
  const int first = (item - run * run_vectors) * lanes;
  union {
    uint4 all;
    ELEMENT lane[16 / sizeof(ELEMENT)];
  } vector;
#pragma unroll
  for (int i = 0; i < lanes; ++i) {
    vector.lane[i] = first + i < length ? input[run * length + first + i] : 0;
  }
  output[item] = vector.all;
}

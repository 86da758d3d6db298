// Copies whose input runs along another axis than their output. The input has rows, which become
// the output's columns. The host defines INPUT by the elements' size alone.

#include "primitives/axes.cl"

// Finds a tile's matrix, and its place there.
INLINE void find_tile(index_t tile, const struct Matrices* matrices, index_t* near, index_t* far,
                      index_t* from, index_t* to) {
  *near = take_digit(&tile, matrices->near.tiles);
  *far = take_digit(&tile, matrices->far.tiles);
  find_start(tile, &matrices->outer, BORDER_CONSTANT, from, to);
}

#ifdef ROWS

#define VECTORS (ROWS * COLUMNS / LANES)

// A work-item turns a block of ROWS by COLUMNS in its registers. Each side is one vector long, or
// else the matrix's whole side, so that on both tensors the block is whole vectors.
kernel void transpose_blocks(global const input_t* restrict input, global input_t* restrict output,
                             struct Matrices matrices) {
  const index_t item = get_global_id(0);
  if (item >> TILE_BITS >= (index_t)matrices.tiles) return;
  index_t near, far, from, to;
  find_tile(item >> TILE_BITS, &matrices, &near, &far, &from, &to);
  const int block = item & ((1 << TILE_BITS) - 1);
  near = near << matrices.near_bits | (block & ((1 << matrices.near_bits) - 1));
  far = far << (TILE_BITS - matrices.near_bits) | block >> matrices.near_bits;
  if (near >= (index_t)matrices.near.size || far >= (index_t)matrices.far.size) return;
  from += near * (index_t)matrices.near.from_step + far * (index_t)matrices.far.from_step;
  to += near * (index_t)matrices.near.to_step + far * (index_t)matrices.far.to_step;

  uint4 loaded[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    loaded[v] = load_words(input + from + v * (index_t)matrices.from_step);
  }
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    Words words = {(uint4)0};
    UNROLL for (int i = 0; i < LANES; ++i) {
      const int source = (v * LANES + i) % ROWS * COLUMNS + (v * LANES + i) / ROWS;
      put_lane(&words, i, lane_bits(loaded[source / LANES], source % LANES));
    }
    store_words(output + to + v * (index_t)matrices.to_step, words.all);
  }
}

#else

// For sides of any length. A work-group turns a square of SIDE single elements in local memory, so
// that reads and writes both run along memory. `near` counts the input's columns.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void transpose_squares(
    global const input_t* restrict input, global input_t* restrict output,
    struct Matrices matrices) {
  local uint square[SIDE][SIDE + 1];
  index_t left, top, from, to;
  find_tile(WORK_GROUP, &matrices, &left, &top, &from, &to);
  const index_t from_step = matrices.far.from_step;
  const index_t to_step = matrices.near.to_step;
  input += from + (top * from_step + left) * SIDE;
  output += to + (left * to_step + top) * SIDE;
  const int columns = min((index_t)matrices.near.size - left * SIDE, (index_t)SIDE);
  const int rows = min((index_t)matrices.far.size - top * SIDE, (index_t)SIDE);

#pragma unroll 8
  for (uint first = 0; first < SIDE * SIDE; first += ITEMS) {
    const int line = (first + (uint)get_local_id(0)) / SIDE;
    const int lane = (first + (uint)get_local_id(0)) % SIDE;
    square[line][lane] = line < rows && lane < columns ? input[line * from_step + lane] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
  for (uint first = 0; first < SIDE * SIDE; first += ITEMS) {
    const int line = (first + (uint)get_local_id(0)) / SIDE;
    const int lane = (first + (uint)get_local_id(0)) % SIDE;
    if (line < columns && lane < rows) output[line * to_step + lane] = square[lane][line];
  }
}

#endif

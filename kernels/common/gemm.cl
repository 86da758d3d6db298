// What the implicit-GEMM kernels share. A work-group computes TILE_PIXELS by TILE_CHANNELS outputs
// of one group. K runs over taps and input channels, and a table says where each piece of it lies.
//
// With SPLITS above 1, that many work-groups share a tile's K. They write plain sums, which
// sum_splits then adds in a fixed order.

#pragma once

#include "common/geometry.cl"

typedef struct {
  index_t first_pixel;
  int block;  // of channels, counted over all groups
  int group, first_channel;
  int split, first_step, end_step;
} Tile;

INLINE int blocks_per_group(struct Geometry g) {
  return (g.group_outputs + TILE_CHANNELS - 1) / TILE_CHANNELS;
}

// Neighbouring work-groups read the same pixels.
INLINE Tile tile_of_work_group(struct Geometry g, int steps) {
  const uint blocks = g.groups * blocks_per_group(g);
  const uint id = WORK_GROUP;
  Tile tile;
  tile.block = id % blocks;
  tile.split = id / blocks % SPLITS;
  tile.first_pixel = (index_t)(id / blocks / SPLITS) * TILE_PIXELS;
  tile.group = tile.block / blocks_per_group(g);
  tile.first_channel = tile.block % blocks_per_group(g) * TILE_CHANNELS;
  tile.first_step = steps * tile.split / SPLITS;
  tile.end_step = steps * (tile.split + 1) / SPLITS;
  return tile;
}

// A row of the GEMM: an output pixel's first input cell, and that cell's offset.
typedef struct {
  int z, y, x;
  index_t offset;
} Row;

// Rows past the last pixel repeat it.
INLINE Row row_of(struct Geometry g, Tile tile, int row) {
  const Position p = window_of(g, min(tile.first_pixel + row, (index_t)g.pixels - 1));
  const Row result = {p.z, p.y, p.x,
                      input_offset(g, p.image, p.z, p.y, p.x) + tile.group * g.group_inputs};
  return result;
}

// A piece of K is its z, y and x from the row's cell, and its offset from there.
INLINE bool reaches(struct Geometry g, Row row, int4 piece) {
  return is_inside(g, row.z + piece.s0, row.y + piece.s1, row.x + piece.s2);
}

#if SPLITS == 1
typedef output_t destination_t;
#else
typedef sum_t destination_t;  // [split][pixel][block][TILE_CHANNELS]
#endif

INLINE void store_sums(global destination_t* destination, global const operand_t* operand,
                       struct Geometry g, Tile tile, int row, int column, sumv sums,
                       Channels channels, struct Epilogue epilogue, global const int* constants) {
  const index_t pixel = tile.first_pixel + row;
  if (pixel >= g.pixels) return;
#if SPLITS == 1
  const Ends ends = {destination, operand};
  store_channels(ends, g, pixel, tile.group, tile.first_channel + column, sums, channels, epilogue,
                 constants);
#else
  const index_t start = (tile.split * (index_t)g.pixels + pixel) * epilogue.row_length;
  *(global sumv*)(destination + start + tile.block * TILE_CHANNELS + column) = sums;
#endif
}

#if SPLITS > 1
kernel void sum_splits(global const sumv* restrict partial, global const int* restrict constants,
                       global output_t* restrict output, global const operand_t* restrict operand,
                       struct Geometry g, struct Epilogue epilogue) {
  const int row_vectors = epilogue.row_length / LANES;
  const index_t vectors = (index_t)g.pixels * row_vectors;
  const index_t item = get_global_id(0);
  if (item >= vectors) return;
  sumv sums = partial[item];
  UNROLL for (int split = 1; split < SPLITS; ++split) sums += partial[split * vectors + item];
  const int column = item % row_vectors * LANES;
  const int group_columns = blocks_per_group(g) * TILE_CHANNELS;
  const Ends ends = {output, operand};
  store_channels(ends, g, item / row_vectors, column / group_columns, column % group_columns, sums,
                 load_channels(constants, epilogue, column), epilogue, constants);
}
#endif

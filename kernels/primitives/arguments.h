// What the host passes to the primitives' kernels. Both C++ and OpenCL C read this file. Places and
// steps count elements, and no structure has padding.

#pragma once

// Below 2^31, n / value is n * multiplier >> shift.
struct Divisor {
  long value;
  unsigned multiplier;
  int shift;
};

// Cell c of the axis lies c steps on in the output. In the input it is cell c - before of `extent`.
struct CopyAxis {
  struct Divisor size;
  long from_step, to_step;
  long before, extent;
};

enum { MOST_OUTER_AXES = 8 };

// The axes that lead to a row, or to a matrix, the innermost first.
struct OuterAxes {
  struct CopyAxis axes[MOST_OUTER_AXES];
  long from, to;
  long rank;
};

// As Border on the host.
enum { BORDER_CONSTANT, BORDER_REFLECT, BORDER_SYMMETRIC, BORDER_EDGE };

// Runs of the output, each of which spans two axes.
struct CopyRows {
  struct OuterAxes outer;
  struct CopyAxis cells, elements;
  struct Divisor vectors;  // of a row
  long items, length, input_reach;
  int lane_mask;  // 0 where rows start on vectors, or are too short to hold one
  int border;
  unsigned fill;  // the constant, repeated to fill a word
  int looks_up;
};

enum { MOST_JOINED = 4 };

// Rows of the output, each of which is a row of every input in turn. Here all counts vectors.
struct JoinedRows {
  struct Divisor length;
  long items, to, to_pitch;
  struct {
    long end;  // of its place in a row
    long from, pitch;
  } inputs[MOST_JOINED];
};

// One side of matrices that are cut into blocks, and those into tiles.
struct MatrixSide {
  struct Divisor tiles;
  long size;  // in blocks
  long from_step, to_step;
};

struct Matrices {
  struct OuterAxes outer;
  struct MatrixSide near, far;  // neighbouring tiles lie along `near`
  long tiles;
  long from_step, to_step;  // between the vectors of a block
  int near_bits, spare;     // a tile has 2^near_bits blocks along `near`
};

// An output seen as [outer][z][y][x][inner], whose `inner` is whole vectors.
struct Places {
  struct Divisor vectors, x, strips, z;
  long items;
  long rows, strip_rows;  // a work-item takes a strip of rows
  long from, to, to_pitch;
  long outer_step, z_step, y_step, x_step;  // in the input
};

// Levels are an 8-bit tensor's values counted from its type's lowest: stored ^ flip.
struct Levels {
  int flip, zero;
  float scale;
  // An average is within a level of sum * factor / count + output_zero.
  float factor, output_zero;
  float low, high;  // the clamp, which floats have too
  int spare;
};

struct WindowAxis {
  struct Divisor dilation;
  int input, taps, stride, pad;
  int first_counted, last_counted;
};

struct Windows {
  struct WindowAxis z, y, x;
};

// Gives an 8-bit average from its sum of levels, in the top byte of clamp(sum, low, high) * slope +
// offset.
struct AverageLine {
  unsigned low, high, slope, offset;
};

struct Resampling {
  long y_start, x_start;  // in the tables, which begin with z
  int z_taps, y_taps, x_taps;
  int flip;
  unsigned fill;  // as in CopyRows
  int spare;
};

// Where a reduction's groups lie. A slot is the groups in one vector's lanes, or one group whose
// own members fill the lanes. A step takes one vector of a slot.
struct Slots {
  struct Divisor columns, middle, minor;
  long count, steps;
  long from, to, to_pitch;
  long outer_step, major_step, middle_step, minor_step;
  long members;  // of a group
};

// A team of 2^down_bits work-items shares one part of a slot's steps. The teams of 2^across_bits
// neighbouring slots are interleaved, so that together they read a run of memory.
struct Teams {
  struct Divisor work_groups;  // for each part
  long part_steps;
  int parts, across_bits, down_bits, spare;
};

struct SoftmaxTerms {
  long gain;  // as in SoftmaxRule
  float exponent_scale;
  int spare;
};

// How often each stored byte occurs in a row of an 8-bit softmax. Between runs it holds zeros.
struct ByteCounts {
  unsigned by_byte[256];
  unsigned readers;  // the parts that have read the whole counts
};

enum { MOST_HELD_PARTS = 256 };

// Where the parts of a softmax's row meet.
struct MassBoard {
  unsigned largest[MOST_HELD_PARTS], sums[MOST_HELD_PARTS];
  unsigned readers, spare[31];
};

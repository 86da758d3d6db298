// The host's STEPS, applied to vectors of tensors that broadcast.
//
// OPERANDS(DO) is DO(number, storage type, access) for each tensor that is read, and RESULTS(DO) is
// DO(number, storage type, access, value) for each that is written.

#pragma once

#include "common/row_means.cl"
#include "common/steps.cl"
#include "common/words.cl"
#include "primitives/digits.cl"

// All tensors are bytes then, which NVIDIA's compiler would move one by one.
#if NVIDIA_SM && LANES == 16
#define widen_uchar(stored) values_of(as_uint4(stored), 0)
#define narrow_uchar(values) as_uchar16(words_of(values, 0))
#endif

// How a vector's lanes lie in a tensor.
enum Access {
  FLAT,       // as in the dense output
  ALONG_ROW,  // side by side
  REPEATED,   // all in one element
  SCATTERED   // each must be found by itself
};

struct Walk {
  long size;
  struct Divisor sizes[RANK];
  struct {
    long start, strides[RANK];
  } tensors[TENSORS];
};

INLINE index_t offset_in(int tensor, enum Access access, struct Walk walk, index_t element) {
  index_t offset = walk.tensors[tensor].start;
  if (access == FLAT) return offset + element;
  UNROLL for (int axis = RANK - 1; axis > 0; --axis) {
    offset += take_digit(&element, walk.sizes[axis]) * (index_t)walk.tensors[tensor].strides[axis];
  }
  return offset + element * (index_t)walk.tensors[tensor].strides[0];
}

#define OPERAND_POINTER(i, type, access) global const type *restrict tensor##i,
#define RESULT_POINTER(i, type, access, value) global type *restrict tensor##i,
// Oclgrind cannot run a function with restricted pointers once that is inlined.
#define PLAIN_OPERAND(i, type, access) global const type *tensor##i,
#define PLAIN_RESULT(i, type, access, value) global type *tensor##i,
#define PASS_OPERAND(i, type, access) tensor##i,
#define PASS_RESULT(i, type, access, value) tensor##i,

#define LOAD(i, type, access)                                                      \
  LANES_OF(VECTOR(type), type) stored##i[REPEATS];                                 \
  UNROLL for (int r = 0; r < repeats; ++r) {                                       \
    const index_t element = first + r * spacing;                                   \
    global const type* from = tensor##i + offset_in(i, access, walk, element);     \
    if (access == REPEATED) {                                                      \
      stored##i[r].all = (VECTOR(type))(*from);                                    \
    } else if (access != SCATTERED && count == LANES) {                            \
      stored##i[r].all = *(global const VECTOR(type)*)from;                        \
    } else {                                                                       \
      UNROLL for (int lane = 0; lane < LANES; ++lane) {                            \
        stored##i[r].lane[lane] =                                                  \
            tensor##i[offset_in(i, access, walk, element + min(lane, count - 1))]; \
      }                                                                            \
    }                                                                              \
  }

#define WIDEN(i, type, access) const value_##type x##i = widen_##type(stored##i[r].all);

#define STORE(i, type, access, value)                                                       \
  {                                                                                         \
    LANES_OF(VECTOR(type), type) result;                                                    \
    result.all = narrow_##type(value);                                                      \
    global type* to = tensor##i + offset_in(i, access, walk, first + r * spacing);          \
    if (count == LANES) *(global VECTOR(type)*)to = result.all;                             \
    for (int lane = 0; count < LANES && lane < count; ++lane) to[lane] = result.lane[lane]; \
  }

// Of each vector, the first `count` lanes.
INLINE void map_vectors(OPERANDS(PLAIN_OPERAND) RESULTS(PLAIN_RESULT) global const uchar* tables,
                        struct Walk walk, struct Epilogue epilogue, index_t first, index_t spacing,
                        int repeats, int count, Row* row) {
  OPERANDS(LOAD)
  UNROLL for (int r = 0; r < repeats; ++r) {
    OPERANDS(WIDEN)
    STEPS
    if (row->pass < ROW_MEANS) continue;
    RESULTS(STORE)
  }
}

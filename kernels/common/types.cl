// Element and vector types, with their loads and stores.
//
// The host defines INPUT and OUTPUT as one of the storage types below, LANES as the width of
// every vector (1 for scalars), and INDEX as an integer type that spans the tensors. With
// WIDE_SUMS, integers are summed in 64 bits. On NVIDIA's driver, NVIDIA_SM is the compute
// capability, such as 90.

#pragma once

#include "common/arguments.h"

#define FLOAT32 1
#define BFLOAT16 2
#define FLOAT16 3
#define BYTE 4  // signed or not: the arguments carry the difference, so both share a program
#define INT16 5
#define INT32 6
#define IS_16_BIT_FLOAT(type) (type == FLOAT16 || type == BFLOAT16)

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#if LANES == 1
#define VECTOR(name) name
#else
#define VECTOR(name) PASTE(name, LANES)
#endif

#define INLINE static inline __attribute__((always_inline))
// PoCL compiles three copies of a kernel's body, and one of a function that stays apart.
#define APART static __attribute__((noinline))
#define UNROLL _Pragma("unroll")
// Oclgrind gets clamp wrong where a vector has scalar bounds.
#define CLAMP(type, x, low, high) clamp(x, (type)(low), (type)(high))

// A long launch may come in slices, whose offset get_group_id leaves out.
#ifdef IN_SLICES
#define WORK_GROUP ((uint)(get_global_offset(0) / get_local_size(0) + get_group_id(0)))
#else
#define WORK_GROUP ((uint)get_group_id(0))
#endif

// Where each turn of a loop fills a structure and then copies it, older Mesa unrolls the loop and
// drops the earlier turns' stores, as if nothing had read them. It does not look across a branch,
// so functions that fill a structure begin with one that is never taken. Its store keeps it a
// branch.
#ifdef DROPS_STORES
#define KEEP_EARLIER_STORES \
  if (get_work_dim() > 3) *(volatile global int*)0 = 0
#else
#define KEEP_EARLIER_STORES
#endif

typedef INDEX index_t;
typedef VECTOR(float) floatv;
typedef VECTOR(int) intv;
typedef VECTOR(uint) uintv;
typedef VECTOR(long) longv;
typedef VECTOR(ulong) ulongv;
#define convert_floatv VECTOR(convert_float)
#define convert_intv VECTOR(convert_int)
#define convert_longv VECTOR(convert_long)
#define convert_ulongv VECTOR(convert_ulong)
#define as_floatv VECTOR(as_float)
#define as_intv VECTOR(as_int)
#define as_uintv VECTOR(as_uint)

// 16-bit floats are stored as their bits: not every device has cl_khr_fp16.
typedef ushort bfloat_bits;
#if LANES > 1
typedef VECTOR(ushort) VECTOR(bfloat_bits);
#endif
#define STORAGE_1 float
#define STORAGE_2 bfloat_bits
#define STORAGE_3 ushort
#define STORAGE_4 uchar
#define STORAGE_5 short
#define STORAGE_6 int
typedef PASTE(STORAGE_, INPUT) input_t;
typedef PASTE(STORAGE_, OUTPUT) output_t;
typedef VECTOR(PASTE(STORAGE_, INPUT)) inputv;
typedef VECTOR(PASTE(STORAGE_, OUTPUT)) outputv;

// What is computed with before the epilogue, and what comes out of it.
#if INPUT <= FLOAT16
typedef float sum_t;
typedef floatv sumv;
#define convert_sumv convert_floatv
#elif WIDE_SUMS
typedef long sum_t;
typedef longv sumv;
#define convert_sumv convert_longv
#else
typedef int sum_t;
typedef intv sumv;
#define convert_sumv convert_intv
#endif
#if OUTPUT <= FLOAT16
typedef floatv resultv;
#else
typedef intv resultv;
#endif

// Between each storage type and the values of steps. Integers are already within their range.
typedef floatv value_float;
typedef floatv value_ushort;
typedef floatv value_bfloat_bits;
INLINE floatv widen_float(floatv stored) { return stored; }
INLINE floatv narrow_float(floatv value) { return value; }
INLINE floatv widen_ushort(VECTOR(ushort) stored) {
  return VECTOR(vload_half)(0, (const half*)&stored);
}
INLINE VECTOR(ushort) narrow_ushort(floatv value) {
  VECTOR(ushort) stored;
  PASTE(VECTOR(vstore_half), _rte)(value, 0, (half*)&stored);
  return stored;
}
INLINE floatv widen_bfloat_bits(VECTOR(ushort) stored) {
  return as_floatv(VECTOR(convert_uint)(stored) << 16);
}
// A NaN must not round: its carry could reach the sign.
INLINE VECTOR(ushort) narrow_bfloat_bits(floatv value) {
  const uintv bits = as_uintv(value);
  const uintv rounded = bits + 0x7FFF + (bits >> 16 & 1);
  return VECTOR(convert_ushort)((value != value ? bits | 0x400000 : rounded) >> 16);
}
#define INTEGER_STORAGE(type)                                                    \
  typedef intv value_##type;                                                     \
  INLINE intv widen_##type(VECTOR(type) stored) { return convert_intv(stored); } \
  INLINE VECTOR(type) narrow_##type(intv value) { return VECTOR(convert_##type)(value); }
INTEGER_STORAGE(uchar)
INTEGER_STORAGE(short)
INTEGER_STORAGE(int)

// The value of a stored input. Bytes lose their zero point.
INLINE sum_t widen_one(input_t stored, int flip, int zero) {
#if INPUT == FLOAT16
  return vload_half(0, (const half*)&stored);
#elif INPUT == BFLOAT16
  return as_float((uint)stored << 16);
#elif INPUT == BYTE || INPUT == INT16
  return (stored ^ flip) - zero;
#else
  return stored;
#endif
}

INLINE sumv widen(inputv stored, int flip, int zero) {
#if IS_16_BIT_FLOAT(INPUT)
  return PASTE(widen_, PASTE(STORAGE_, INPUT))(stored);
#elif INPUT == BYTE || INPUT == INT16
  return convert_sumv((convert_intv(stored) ^ flip) - zero);
#else
  return stored;
#endif
}

INLINE outputv narrow(resultv result) { return PASTE(narrow_, PASTE(STORAGE_, OUTPUT))(result); }

// A vector whose lanes can be reached by index.
#define LANES_OF(vector_type, element_type) \
  union {                                   \
    vector_type all;                        \
    element_type lane[LANES];               \
  }

// The first `count` lanes. Whole aligned vectors go through a cast pointer, since NVIDIA's
// compiler turns vloadn and vstoren into scalar accesses.
INLINE inputv load_lanes(global const input_t* from, int count, bool aligned) {
  if (aligned) return *(global const inputv*)from;
  LANES_OF(inputv, input_t) stored;
  UNROLL for (int i = 0; i < LANES; ++i) stored.lane[i] = from[min(i, count - 1)];
  return stored.all;
}

INLINE void store_lanes(global output_t* to, resultv result, int count, bool aligned) {
  LANES_OF(outputv, output_t) stored;
  stored.all = narrow(result);
  if (aligned) {
    *(global outputv*)to = stored.all;
    return;
  }
  UNROLL for (int i = 0; i < LANES; ++i) {
    if (i < count) to[i] = stored.lane[i];
  }
}

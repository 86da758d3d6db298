// What chains and expansions need beyond OpenCL C, in work-groups of so many WARPS. For other
// drivers each has a slow, plain form, so that these kernels can be tested on any device.

#pragma once

#include "nvidia/prologue.cl"

INLINE float4 widen_vector(uint2 stored) { return (float4)(pair_of(stored.x), pair_of(stored.y)); }

#if NVIDIA_SM
#include "nvidia/ptx.cl"

typedef int Exchange;  // only the plain forms need memory to pass values within a warp

// A branch around a load would keep the next one from starting.
#define LOAD_16_IF(instruction)                                                            \
  uint a = 0, b = 0, c = 0, d = 0;                                                         \
  PTX("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p " instruction " {%0, %1, %2, %3}, [%4]; }" \
      : "+r"(a), "+r"(b), "+r"(c), "+r"(d)                                                 \
      : "l"(from), "r"((int)is_wanted));                                                   \
  return (uint4)(a, b, c, d)

INLINE uint4 load_16_if(bool is_wanted, global const void* from) { LOAD_16_IF("ld.global.v4.b32"); }
INLINE uint4 load_constant_16_if(bool is_wanted, global const void* from) {
  LOAD_16_IF("ld.global.nc.v4.b32");
}

INLINE uint2 load_8_if(bool is_wanted, global const void* from, uint otherwise) {
  uint a = otherwise, b = otherwise;
  PTX("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.b32 {%0, %1}, [%2]; }"
      : "+r"(a), "+r"(b)
      : "l"(from), "r"((int)is_wanted));
  return (uint2)(a, b);
}

INLINE uint load_2_if(bool is_wanted, global const void* from, uint otherwise) {
  PTX("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.u16 %0, [%1]; }"
      : "+r"(otherwise)
      : "l"(from), "r"((int)is_wanted));
  return otherwise;
}

// One word or two.
INLINE void store_words_if(bool is_wanted, global void* to, const uint* words, int count) {
  if (count == 1) {
    __asm__ volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.b32 [%1], %2; }" ::"r"((int)is_wanted),
        "l"(to), "r"(words[0]));
  } else {
    __asm__ volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v2.b32 [%1], {%2, %3}; }" ::"r"(
            (int)is_wanted),
        "l"(to), "r"(words[0]), "r"(words[1]));
  }
}

INLINE void fetch_into_cache(long address) { PTX("prefetch.global.L2 [%0];" ::"l"(address)); }

INLINE void add_products(local Exchange* exchange, float* sums, uint4 rows, uint2 columns) {
  const uint a[4] = {rows.x, rows.y, rows.z, rows.w}, b[2] = {columns.x, columns.y};
  multiply_block(sums, a, b);
}

INLINE float from_other_lane(local Exchange* exchange, float value, int flipped_bits) {
  PTX("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(value) : "r"(flipped_bits));
  return value;
}

// What the work-group wrote before its last barrier is seen by whoever acquires the new count.
INLINE void release_increment(global int* count) {
  PTX("red.release.gpu.global.add.s32 [%0], 1;" ::"l"(count));
}

INLINE int acquire(global int* count) {
  int value;
  PTX("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(count));
  return value;
}

#else

typedef struct {
  float4 upper_rows[WARPS * 32], lower_rows[WARPS * 32], columns[WARPS * 32];
} Exchange;

INLINE uint unhoisted(uint value) { return value; }

INLINE uint4 load_16_if(bool is_wanted, global const void* from) {
  return is_wanted ? *(global const uint4*)from : (uint4)0;
}
#define load_constant_16_if load_16_if
INLINE uint2 load_8_if(bool is_wanted, global const void* from, uint otherwise) {
  return is_wanted ? *(global const uint2*)from : (uint2)otherwise;
}
INLINE uint load_2_if(bool is_wanted, global const void* from, uint otherwise) {
  return is_wanted ? *(global const ushort*)from : otherwise;
}
INLINE void store_words_if(bool is_wanted, global void* to, const uint* words, int count) {
  for (int i = 0; is_wanted && i < count; ++i) ((global uint*)to)[i] = words[i];
}
INLINE void fetch_into_cache(long address) {}

// The four lanes 4g to 4g + 3 hold rows g and g + 8, and column g. Lane 4g + t sums those two rows
// with columns 2t and 2t + 1.
INLINE void add_products(local Exchange* exchange, float* sums, uint4 rows, uint2 columns) {
  const int item = get_local_id(0);
  exchange->upper_rows[item] = widen_vector(rows.even);
  exchange->lower_rows[item] = widen_vector(rows.odd);
  exchange->columns[item] = widen_vector(columns);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < 8; ++i) {
    const float4 column = exchange->columns[item / 32 * 32 + item % 4 * 8 + i % 2 * 4 + i / 2];
    sums[i % 2] += dot(exchange->upper_rows[item / 4 * 4 + i / 2], column);
    sums[i % 2 + 2] += dot(exchange->lower_rows[item / 4 * 4 + i / 2], column);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE float from_other_lane(local Exchange* exchange, float value, int flipped_bits) {
  exchange->columns[get_local_id(0)].x = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = exchange->columns[get_local_id(0) ^ flipped_bits].x;
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

INLINE void release_increment(global int* count) { atomic_inc(count); }
INLINE int acquire(global int* count) { return atomic_add(count, 0); }

#endif

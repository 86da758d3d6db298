// Instructions of sm_80 and later that OpenCL C cannot express. They take local memory by its
// 32-bit address.

#pragma once

#include "common/types.cl"

#define PTX(...) __asm__ volatile(__VA_ARGS__ : "memory")

// The constraint of an operand that accumulates.
#if INPUT == BYTE
#define SUM "+r"
#else
#define SUM "+f"
#endif

INLINE uint local_address(local const void* pointer) { return (uint)(ulong)pointer; }

// The same value. What follows from it is computed in place, and holds no registers all through a
// loop.
INLINE uint unhoisted(uint value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}

// Each hexadecimal digit of `picks` names one of the eight bytes.
INLINE uint permute_bytes(uint low, uint high, uint picks) {
  uint word;
  __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(picks));
  return word;
}

// a == b ? equal : other, which the compiler would turn into an index, and registers into memory.
INLINE float selected(int a, int b, float equal, float other) {
  __asm__("{ .reg .pred p; setp.eq.s32 p, %1, %2; selp.f32 %0, %3, %0, p; }"
          : "+f"(other)
          : "r"(a), "r"(b), "f"(equal));
  return other;
}

INLINE bool is_true_in_warp(int in_any_lane) {
  PTX("{ .reg .pred p; setp.ne.b32 p, %0, 0; vote.sync.any.pred p, p, -1; selp.b32 %0, 1, 0, p; }"
      : "+r"(in_any_lane)
      :);
  return in_any_lane;
}

INLINE void sync_warp(void) { PTX("bar.warp.sync -1;" ::); }

// Starts a 16-byte copy to local memory.
INLINE void copy_async(uint to, global const void* from) {
  PTX("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from));
}

// The same, for data that this multiprocessor will soon read again.
INLINE void copy_async_cached(uint to, global const void* from) {
  PTX("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from));
}

INLINE void commit_copies(void) { PTX("cp.async.commit_group;" ::); }

// Waits until at most `pending` committed groups are in flight.
#define WAIT_FOR_COPIES(pending) PTX("cp.async.wait_group %0;" ::"n"(pending))

// Four matrices of 8 rows by 16 bytes. Each lane names one row, and gets 4 bytes of each matrix.
INLINE void load_matrices(uint* parts, uint row) {
  PTX("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
      : "r"(row));
}

#if INPUT == FLOAT16
#define MMA_FORM "m16n8k16.row.col.f32.f16.f16.f32"
#elif INPUT == BFLOAT16
#define MMA_FORM "m16n8k16.row.col.f32.bf16.bf16.f32"
#elif INPUT == FLOAT32
#define MMA_FORM "m16n8k8.row.col.f32.tf32.tf32.f32"
#elif SIGNED_INPUT
#define MMA_FORM "m16n8k32.row.col.s32.s8.s8.s32"
#else
#define MMA_FORM "m16n8k32.row.col.s32.u8.s8.s32"
#endif

// 16 pixels by 8 channels, over 32 bytes of K.
INLINE void multiply_block(sum_t* sums, const uint* inputs, const uint* weights) {
  __asm__("mma.sync.aligned." MMA_FORM
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
          " {%0, %1, %2, %3};"
          : SUM(sums[0]), SUM(sums[1]), SUM(sums[2]), SUM(sums[3])
          : "r"(inputs[0]), "r"(inputs[1]), "r"(inputs[2]), "r"(inputs[3]), "r"(weights[0]),
            "r"(weights[1]));
}

// A prologue's arithmetic on pieces of eight 16-bit floats. Each operation is rounded, as its own
// layer would be.

#pragma once

#include "common/types.cl"
#include "nvidia/prologue.h"

INLINE float2 pair_of(uint word) {
  return (float2)(widen_one((ushort)word, 0, 0), widen_one(word >> 16, 0, 0));
}

#if INPUT == FLOAT16
#define PAIR_TYPE "f16x2"
#else
#define PAIR_TYPE "bf16x2"
#endif

INLINE uint word_of(float2 pair) {
#if NVIDIA_SM
  uint word;
  __asm__("cvt.rn." PAIR_TYPE ".f32 %0, %2, %1;" : "=r"(word) : "f"(pair.x), "f"(pair.y));
  return word;
#else
  return narrow(pair.x) | (uint)narrow(pair.y) << 16;
#endif
}

#define PAIR_FMA(modifier, x, factor, addend) \
  __asm__("fma.rn." modifier PAIR_TYPE " %0, %0, %1, %2;" : "+r"(x) : "r"(factor), "r"(addend))

INLINE uint changed_pair(uint x, uint factor, uint addend, enum Prologue prologue) {
#if NVIDIA_SM
  // Before Hopper, bfloat16 has only this instruction.
  const uint minus_zeros = 0x80008000, ones = INPUT == FLOAT16 ? 0x3C003C00 : 0x3F803F80;
  PAIR_FMA("", x, factor, minus_zeros);
  if (prologue == PROLOGUE_AFFINE) PAIR_FMA("", x, ones, addend);
  if (prologue == PROLOGUE_AFFINE_RELU) PAIR_FMA("relu.", x, ones, addend);
  return x;
#else
  x = word_of(pair_of(x) * pair_of(factor));
  if (prologue == PROLOGUE_GATE) return x;
  const float2 sum = pair_of(x) + pair_of(addend);
  return word_of(prologue == PROLOGUE_AFFINE_RELU ? (sum < 0.0f ? (float2)0.0f : sum) : sum);
#endif
}

INLINE uint4 changed_piece(uint4 x, uint4 factors, uint4 addends, enum Prologue prologue) {
  return (uint4)(changed_pair(x.x, factors.x, addends.x, prologue),
                 changed_pair(x.y, factors.y, addends.y, prologue),
                 changed_pair(x.z, factors.z, addends.z, prologue),
                 changed_pair(x.w, factors.w, addends.w, prologue));
}

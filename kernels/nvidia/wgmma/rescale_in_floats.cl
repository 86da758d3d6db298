// TensorFlow Lite's two roundings without a wide integer product, which stalls the tensor cores and
// is stalled by them. lib/variants/wgmma/float_rescale.cpp makes the constants, and shows why the
// results are the same.

#pragma once

#include "common/rescale.cl"

// With STORE_SATURATES, the result counts from its type's lowest value.
INLINE int rescale_round_twice_in_floats(int sum, Rescale c, struct Bounds e) {
  const int zero = e.zero_point - e.low;
  int level;
  __asm__(
      "{ .reg .f32 x, steps; cvt.rn.f32.s32 x, %1; copysign.f32 steps, x, %4;"
      " fma.rz.f32 steps, x, %3, steps; fma.rz.f32 steps, x, %2, steps;"
      // Times a third of 2^-85. A subnormal float's bits are an integer.
      " fma.rn.f32 %0, steps, 0f142AAAAB, %5; }"
      : "=r"(level)
      : "r"(wrapping_add(sum, c.bias)), "r"(c.multiplier), "r"(c.shift), "r"(c.extra),
        "r"(abs(zero) | zero & 0x80000000));
#ifdef STORE_SATURATES
  return level;
#else
  return clamp(level, 0, e.high - e.low) + e.low;
#endif
}

// What the CPU kernels share. They multiply in float whatever the type, since a fused multiply-add
// is the one wide product that every CPU compiler finds. Sums of bytes are exact up to 2^24.

#pragma once

#include "common/geometry.cl"

#define BLOCK (VECTORS * LANES)

// Epilogues are long, and unrolling them would only slow the compiler.
#define ROLLED _Pragma("nounroll")

// From any address. Bytes lose their zero point.
INLINE floatv load_floats(global const input_t* from, int flip, int zero) {
  const inputv stored = VECTOR(vload)(0, from);
#if INPUT == BYTE
  // A byte in the low bits of 2^23 adds itself to it, which saves a conversion.
  return as_floatv(convert_intv(stored) ^ (as_int(0x1p23f) | flip)) - (0x1p23f + zero);
#else
  return widen(stored, flip, zero);
#endif
}

// To any address. PoCL's vstoren would move narrow lanes one at a time.
INLINE void store_results(global output_t* to, resultv result) {
  typedef struct __attribute__((packed)) {
    outputv lanes;
  } Unaligned;
  ((global Unaligned*)to)->lanes = narrow(result);
}

// What the CPU kernels share.

#pragma once

#include "common/geometry.cl"

#define BLOCK (VECTORS * LANES)

// Epilogues are long, and unrolling them would only slow the compiler.
#define ROLLED _Pragma("nounroll")

// At any address. PoCL's vloadn and vstoren would move narrow lanes one at a time.
#define ANYWHERE(type, address) \
  ((global struct __attribute__((packed)) { type value; }*)(address))->value

// Bytes lose their zero point.
INLINE floatv load_floats(global const input_t* from, int flip, int zero) {
  const inputv stored = ANYWHERE(inputv, from);
#if INPUT == BYTE
  // A byte in the low bits of 2^23 adds itself to it, which saves a conversion.
  return as_floatv(convert_intv(stored) ^ (as_int(0x1p23f) | flip)) - (0x1p23f + zero);
#else
  return widen(stored, flip, zero);
#endif
}

// So that a tile's results need not wait for their cache lines. PoCL's prefetch() does nothing.
INLINE void prefetch_block(Ends at) {
#ifdef __x86_64__
  const int line = 64;
  UNROLL for (int i = 0; i < BLOCK; i += line / sizeof(output_t)) {
    __builtin_prefetch((const void*)(size_t)(at.output + i));
    if (READS_OPERAND) __builtin_prefetch((const void*)(size_t)(at.operand + i));
  }
#endif
}

// Finishes and stores the first `count` lanes.
INLINE void store_vector(Ends at, int count, sumv sums, Channels channels, struct Epilogue epilogue,
                         global const int* constants) {
  LANES_OF(operandv, operand_t) operand = {0};
  if (READS_OPERAND && count >= LANES) {
    operand.all = ANYWHERE(operandv, at.operand);
  } else if (READS_OPERAND) {
    ROLLED for (int i = 0; i < count; ++i) operand.lane[i] = at.operand[i];
  }
  const outputv results = narrow(finish_with(operand.all, sums, channels, epilogue, constants));
  if (count >= LANES) {
    ANYWHERE(outputv, at.output) = results;
  } else {
    const LANES_OF(outputv, output_t) stored = {results};
    ROLLED for (int i = 0; i < count; ++i) at.output[i] = stored.lane[i];
  }
}

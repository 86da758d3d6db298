// How a CPU multiplies. A term is four bytes of the staged input, which meet four bytes of each
// channel's weights. The host defines TERMS as one of these, and HAS_VNNI.

#pragma once

#include "common/types.cl"

#define ONE_FLOAT 1   // bytes have lost their zero point, and their sums are exact up to 2^24
#define TWO_SHORTS 2  // both sides have lost their zero points
#define FOUR_BYTES 3  // unsigned inputs by signed weights; the bias takes the zero point out

#if TERMS == ONE_FLOAT
typedef float cell_t;
typedef float term_t;
typedef floatv termv;
#else
#if TERMS == TWO_SHORTS
typedef short cell_t;
#else
typedef uchar cell_t;
#endif
typedef int term_t;
typedef intv termv;
#endif

#define TERM_CELLS (4 / (int)sizeof(cell_t))

#if LANES == 16 && defined(__AVX512BW__) || LANES == 8 && defined(__AVX2__)
#define FILLS_X86_REGISTER 1
#endif

// None of these instructions saturates. PoCL's compiler knows no CPU with VNNI, but its assembler
// takes them all.
INLINE termv add_products(termv sums, termv x, termv w) {
#if TERMS == ONE_FLOAT
  return sums + x * w;
#elif FILLS_X86_REGISTER && TERMS == FOUR_BYTES
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(w));
  return sums;
#elif FILLS_X86_REGISTER && HAS_VNNI
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(w));
  return sums;
#elif FILLS_X86_REGISTER
  termv pairs;
  __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sums), "=&v"(pairs) : "v"(x), "v"(w));
  return sums;
#else
  const int bits = 32 / TERM_CELLS;
  UNROLL for (int above = 0; above < 32; above += bits) {
    const intv cell = x << above >> (32 - bits);
    const intv weight = w << above >> (32 - bits);
    sums = as_intv(as_uintv(sums) + as_uintv((TERMS == FOUR_BYTES ? cell & 255 : cell) * weight));
  }
  return sums;
#endif
}

// Two fast ways to multiply bytes.

#pragma once

#include "common/types.cl"

// Bytes less `zero` as floats, whose products and sums are exact below 2^24. A byte in the low bits
// of 2^23 is that float plus the byte, which spares a slow conversion.
INLINE float4 floats_of_bytes(uint4 bytes, int zero) {
  return as_float4(bytes | 0x4B000000) - (8388608.0f + zero);
}

INLINE float4 floats_of_word(uint word, int flip, int zero) {
  return floats_of_bytes((uint4)(word ^ flip * 0x01010101U) >> (uint4)(0, 8, 16, 24) & 255, zero);
}

// sum + the products of two words' signed bytes. The host defines DOT_KHR or DOT_ARM where the
// device lists that extension, and DOT_PTX for NVIDIA's driver.
#ifdef DOT_ARM
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif
INLINE int add_dot(int sum, int a, int b) {
#ifdef DOT_PTX
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#elif defined(DOT_KHR)
  return sum + dot_4x8packed_ss_int(a, b);
#elif defined(DOT_ARM)
  return sum + arm_dot(as_char4(a), as_char4(b));
#else
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return sum + products.s0 + products.s1 + products.s2 + products.s3;
#endif
}

// With DOTS, each lane of `values` and `weights` is such a word.
INLINE sumv add_lane_products(sumv sum, sumv values, sumv weights) {
#if DOTS
  LANES_OF(intv, int) sums = {sum}, a = {values}, b = {weights};
  UNROLL for (int i = 0; i < LANES; ++i) sums.lane[i] = add_dot(sums.lane[i], a.lane[i], b.lane[i]);
  return sums.all;
#else
  return sum + values * weights;
#endif
}

// Drops the lowest of four bytes, and puts one byte of `word` above the rest.
INLINE uint shift_in(uint bytes, uint word, int byte) {
#ifdef DOT_PTX
  __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(bytes) : "r"(word), "r"(0x4321 + (byte << 12)));
  return bytes;
#else
  // Two shifts would become a funnel shift, which Oclgrind lacks.
  return as_uint((uchar4)(as_uchar4(bytes).s123, (uchar)(word >> 8 * byte)));
#endif
}

// A vector of up to 16 bytes travels in the words of a uint4, since compilers move narrower lanes
// one by one. Words past the vector's end mean nothing.

#pragma once

#include "common/types.cl"

#define ELEMENT_BITS (8 * (int)sizeof(input_t))
#define WORD_LANES (32 / ELEMENT_BITS)
#define EACH_BYTE 0x01010101U

typedef union {
  uint4 all;
  uint word[4];
  inputv stored;
} Words;

INLINE uint4 load_words(global const input_t* from) {
  if (sizeof(inputv) == 16) return *(global const uint4*)from;
  if (sizeof(inputv) == 8) return (uint4)(*(global const uint2*)from, 0, 0);
  if (sizeof(inputv) == 4) return *(global const uint*)from;
  return sizeof(inputv) == 2 ? *(global const ushort*)from : *(global const uchar*)from;
}

// What streams leaves the cache first.
INLINE void store_words(global input_t* to, uint4 words) {
#if NVIDIA_SM && STREAMS_OUTPUT
  if (sizeof(inputv) == 16) {
    __asm__ volatile("st.global.cs.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words.x),
                     "r"(words.y), "r"(words.z), "r"(words.w));
    return;
  }
#endif
  if (sizeof(inputv) == 16) *(global uint4*)to = words;
  if (sizeof(inputv) == 8) *(global uint2*)to = words.lo;
  if (sizeof(inputv) == 4) *(global uint*)to = words.x;
  if (sizeof(inputv) == 2) *(global ushort*)to = words.x;
  if (sizeof(inputv) == 1) *(global uchar*)to = words.x;
}

// NVIDIA's compiler does not find this instruction by itself.
// Each hex digit of `picks` names one of the eight bytes, from the lowest of `low` on.
#if NVIDIA_SM
INLINE uint pick_bytes(uint low, uint high, uint picks) {
  __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(picks));
  return low;
}
#endif

INLINE uint lane_bits(uint4 words, int lane) {
  const Words from = {words};
#if NVIDIA_SM
  if (ELEMENT_BITS == 8) return pick_bytes(from.word[lane / 4], 0, 0x4440 + lane % 4);
#endif
  return from.word[lane / WORD_LANES] >> lane % WORD_LANES * ELEMENT_BITS &
         UINT_MAX >> (32 - ELEMENT_BITS);
}

// Into a lane that holds zeros.
INLINE void put_lane(Words* words, int lane, uint bits) {
  words->word[lane / WORD_LANES] |= bits << lane % WORD_LANES * ELEMENT_BITS;
}

// The lowest or the highest byte of each lane. Above a lowest one, the lane holds zeros.
INLINE uint4 packed_bytes(uintv values, bool highest) {
  const LANES_OF(uintv, uint) from = {values};
  Words words = {(uint4)0};
#if NVIDIA_SM
  const uint pair = highest ? 0x73 : 0x40;
  UNROLL for (int i = 0; i < LANES; i += 4) {
    const uint low = pick_bytes(from.lane[i], from.lane[(i + 1) % LANES], pair);
    const uint high = pick_bytes(from.lane[(i + 2) % LANES], from.lane[(i + 3) % LANES], pair);
    words.word[i / 4] = pick_bytes(low, high, 0x5410);
  }
#else
  UNROLL for (int i = 0; i < LANES; ++i) put_lane(&words, i, from.lane[i] >> (highest ? 24 : 0));
#endif
  return words.all;
}

// Floats as they are, and bytes as levels.
INLINE sumv values_of(uint4 words, int flip) {
#if INPUT == BYTE
  LANES_OF(intv, int) levels;
  UNROLL for (int i = 0; i < LANES; ++i) levels.lane[i] = lane_bits(words ^ flip * EACH_BYTE, i);
  return levels.all;
#else
  const Words from = {words};
  return widen(from.stored, 0, 0);
#endif
}

INLINE uint4 words_of(sumv values, int flip) {
#if INPUT == BYTE
  return packed_bytes(as_uintv(values), false) ^ flip * EACH_BYTE;
#else
  Words words = {(uint4)0};
  words.stored = PASTE(narrow_, PASTE(STORAGE_, INPUT))(values);
  return words.all;
#endif
}

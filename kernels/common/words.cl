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

INLINE void store_words(global input_t* to, uint4 words) {
  if (sizeof(inputv) == 16) *(global uint4*)to = words;
  if (sizeof(inputv) == 8) *(global uint2*)to = words.lo;
  if (sizeof(inputv) == 4) *(global uint*)to = words.x;
  if (sizeof(inputv) == 2) *(global ushort*)to = words.x;
  if (sizeof(inputv) == 1) *(global uchar*)to = words.x;
}

INLINE uint lane_bits(uint4 words, int lane) {
  const Words from = {words};
  return from.word[lane / WORD_LANES] >> lane % WORD_LANES * ELEMENT_BITS &
         UINT_MAX >> (32 - ELEMENT_BITS);
}

// Into a lane that holds zeros.
INLINE void put_lane(Words* words, int lane, uint bits) {
  words->word[lane / WORD_LANES] |= bits << lane % WORD_LANES * ELEMENT_BITS;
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
  Words words = {(uint4)0};
#if INPUT == BYTE
  const LANES_OF(intv, int) levels = {values};
  UNROLL for (int i = 0; i < LANES; ++i) put_lane(&words, i, levels.lane[i]);
  return words.all ^ flip * EACH_BYTE;
#else
  words.stored = PASTE(narrow_, PASTE(STORAGE_, INPUT))(values);
  return words.all;
#endif
}

// What a softmax must know of some floats, found in one crossing.

#pragma once

#include "common/words.cl"

typedef struct {
  float largest;  // which is finite even if all members are masked, and never NaN
  float sum;      // of the powers, against that largest
} Mass;

#define NO_MASS ((Mass){-FLT_MAX, 0})

INLINE float power_below(float largest, float value, float scale) {
#if NVIDIA_SM  // exp2 spends three more instructions on results below 2^-126
  float x = (value - largest) * scale;
  __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return exp2((value - largest) * scale);
#endif
}

// The sum moves to a new largest once for so many vectors.
#define MASS_VECTORS (16 / LANES)

INLINE void add_vectors(Mass* mass, const uint4* words, float scale) {
  LANES_OF(floatv, float) values[MASS_VECTORS];
  float largest = mass->largest;
  UNROLL for (int k = 0; k < MASS_VECTORS; ++k) {
    values[k].all = values_of(words[k], 0);
    UNROLL for (int i = 0; i < LANES; ++i) largest = fmax(largest, values[k].lane[i]);
  }
  float sum = 0;
  UNROLL for (int k = 0; k < MASS_VECTORS; ++k) {
    UNROLL for (int i = 0; i < LANES; ++i) sum += power_below(largest, values[k].lane[i], scale);
  }
  mass->sum = mass->sum * power_below(largest, mass->largest, scale) + sum;
  mass->largest = largest;
}

#define MASS_RADIX 8

// Gives every work-item the mass of them all, joined in a fixed order. `shared` has ITEMS + 1.
INLINE void join_masses(Mass* mass, float scale, local float2* shared) {
  const int id = get_local_id(0);
  shared[id] = (float2)(mass->largest, mass->sum);
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int width = ITEMS; width > 1; width /= MASS_RADIX) {
    const int count = width < MASS_RADIX ? width : MASS_RADIX;
    const int left = width / count;
    if (id < left) {
      float2 joined = (float2)(-FLT_MAX, 0);
      UNROLL for (int i = 0; i < count; ++i) joined.x = fmax(joined.x, shared[id + i * left].x);
      UNROLL for (int i = 0; i < count; ++i) {
        const float2 other = shared[id + i * left];
        joined.y += other.y * power_below(joined.x, other.x, scale);
      }
      shared[left == 1 ? ITEMS : id] = joined;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  mass->largest = shared[ITEMS].x;
  mass->sum = shared[ITEMS].y;
}

INLINE uint4 shares_of(uint4 words, float largest, float ratio, float scale) {
#if NVIDIA_SM  // or NVIDIA's compiler would keep the widened members, in twice the registers
  __asm__ volatile("" : "+r"(words.x), "+r"(words.y), "+r"(words.z), "+r"(words.w));
#endif
  LANES_OF(floatv, float) values = {values_of(words, 0)};
  UNROLL for (int i = 0; i < LANES; ++i) {
    values.lane[i] = power_below(largest, values.lane[i], scale) * ratio;
  }
  return words_of(values.all, 0);
}

// A work-item takes one row. For bytes, `powers` holds 2^31 times the exponential of each distance
// below the row's largest input, and lib/numerics/connector_rules.cpp explains the rest.

#include "common/connector_arguments.h"
#include "common/types.cl"

INLINE long high_product(long a, long b) { return (a * b + (1L << 30)) >> 31; }

// Of a value that is not negative.
INLINE long rounding_shift(long value, int shift) { return (value + (1L << shift >> 1)) >> shift; }

INLINE long reciprocal_of(long x) {
  long guess = 1515870810 + high_product(x, -1010580540);
  for (int i = 0; i < 3; ++i) guess += 4 * high_product(guess, (1 << 29) - high_product(x, guess));
  return min(2 * guess, (long)INT_MAX);
}

kernel void softmax(global const input_t* restrict input, global const int* restrict powers,
                    global output_t* restrict output, struct Rows rows) {
  const index_t row = get_global_id(0);
  if (row >= rows.count) return;
  const index_t stride = rows.stride;
  const index_t first = row / stride * stride * (index_t)rows.length + row % stride;
  const index_t end = first + (index_t)rows.length * stride;

  sum_t largest = widen_one(input[first], rows.flip, 0);
  for (index_t i = first; i < end; i += stride) {
    const sum_t value = widen_one(input[i], rows.flip, 0);
    if (value > largest) largest = value;
  }
#if INPUT == BYTE
  long sum = 0;
  for (index_t i = first; i < end; i += stride) {
    sum += rounding_shift(powers[largest - (input[i] ^ rows.flip)], rows.gain == 0 ? 12 : 0);
  }
  const int bits = 64 - clz(sum);
  const long reciprocal = reciprocal_of(bits < 31 ? sum << (31 - bits) : sum >> (bits - 31));
  for (index_t i = first; i < end; i += stride) {
    const long power = powers[largest - (input[i] ^ rows.flip)];
    const long steps = rows.gain == 0 ? rounding_shift(high_product(reciprocal, power), bits + 3)
                                      : rounding_shift(power * rows.gain / sum, 12);
    output[i] = min(steps + rows.output_zero, 255L) ^ rows.flip;
  }
#else
  float sum = 0;
  float lost = 0;  // Kahan's correction, for long rows
  for (index_t i = first; i < end; i += stride) {
    const float term = exp((widen_one(input[i], 0, 0) - largest) * rows.beta) - lost;
    const float next = sum + term;
    lost = next - sum - term;
    sum = next;
  }
  for (index_t i = first; i < end; i += stride) {
    output[i] = narrow(exp((widen_one(input[i], 0, 0) - largest) * rows.beta) / sum);
  }
#endif
}
